"""Methods side by side: fitting, choosing, comparing, and the studies of the papers."""
