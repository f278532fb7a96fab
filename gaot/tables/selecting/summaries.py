"""What was read for several targets of one table, with nothing said twice."""

from collections.abc import Sequence

from gaot.tables.selecting.measurements import Measurements


def joint_summary(each: Sequence[Measurements]) -> list[str]:
    """The lines that all share, and then each target's own."""
    if len(each) == 1:
        return list(each[0].summary)
    shared = [line for line in each[0].summary if all(line in data.summary for data in each)]
    own = [("", *(line for line in data.summary if line not in shared)) for data in each]
    return [*shared, *(line for lines in own for line in lines)]
