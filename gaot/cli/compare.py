"""gaot compare"""

from pathlib import Path
from typing import Annotated

import typer

from gaot.cli.method_options import (
    METHOD_NAMES,
    CorrectionOption,
    JobsOption,
    NoCacheOption,
    OutOption,
    OverwriteOption,
    SchedulerOption,
    SeedOption,
    Settings,
    comma_separated,
    echo_files,
    resumable,
    screen_width,
    with_method_options,
)
from gaot.cli.table_options import TableArgument, read_measurements, with_table_options
from gaot.tables.options import TableOptions


@with_method_options
@with_table_options()
def command(
    table: TableArgument,
    options: TableOptions,
    settings: Settings,
    methods: Annotated[
        list[str] | None,
        typer.Option(
            "--methods",
            "--method",
            metavar="A,B,...",
            help="In place of mean, linear, quadratic, bpnn, gaot-paper, gaot and net.",
        ),
    ] = None,
    add: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B,...",
            help=f"More methods: {METHOD_NAMES}; a saved formula.json; or a scikit-learn "
            "regressor, such as RandomForestRegressor.",
        ),
    ] = None,
    form: Annotated[
        list[str] | None,
        typer.Option(
            metavar="EQUATION",
            help="An equation or a saved formula.json. Named constants are fitted. Repeatable.",
        ),
    ] = None,
    correction: CorrectionOption = None,
    out: OutOption = None,
    overwrite: OverwriteOption = False,
    seed: SeedOption = 0,
    splits: Annotated[
        int | None, typer.Option(metavar="N", help="By default 20, or fewer for large tables.")
    ] = None,
    test_share: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of rows that each split tests on.")
    ] = 0.2,
    time_limit: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="The time for each tree search.")
    ] = None,
    jobs: JobsOption = -1,
    scheduler: SchedulerOption = None,
    no_cache: NoCacheOption = False,
) -> None:
    """Try methods on the same repeated splits of a table, and say which to trust.

    Finished runs are kept, so the same command goes on with a study that was stopped.
    """
    from gaot.report.folders import choose_folder

    folder = choose_folder(out, f"{Path(table).stem}-compare", overwrite)
    data = read_measurements(table, options)

    from gaot.report.summaries import comparison_lines
    from gaot.studies.comparison import compare
    from gaot_formulas import progress

    with progress.showing(True):
        with resumable(no_cache):
            result = compare(
                data.X,
                data.y,
                comma_separated(methods) or None,
                add=comma_separated(add),
                forms=form or (),
                correction=correction,
                groups=data.groups,
                splits=splits,
                test_share=test_share,
                seed=seed,
                n_jobs=jobs,
                scheduler=scheduler,
                cache=not no_cache,
                table_name=data.name,
                notify=typer.echo,
                time_limit=time_limit,
                **settings,
            )
        typer.echo("\n".join(["", *comparison_lines(result, screen_width())]))
        result.save(folder, overwrite, data.summary)
    echo_files(folder)
