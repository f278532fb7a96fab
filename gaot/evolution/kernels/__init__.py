"""The compiled, per-row part of the search. Every kernel works on one `workspace`."""
