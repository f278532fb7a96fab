"""Every setting: name, kind, default, label, example and help. A new one is a row here.

In a help text, {choices} stands for the names in a registry; see `gaot.methods.choices`.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from os import PathLike
from os.path import exists
from typing import Any

from gaot.options import kinds as k
from gaot.options.setting import Setting as S

_CHOOSERS = "fit compare describe reproduce import"
_MEASURING = f"{_CHOOSERS} design export check safety"
_MEETS, _STEERS = "requirement", "hint"
_AMOUNTS = k.pairs(k.ANYTHING, in_one_text=True)
_METHODS = replace(k.WORDS, admits=k.ANYTHING.admits, read=partial(k.split_names, is_name=exists))


def _group(title: str, commands: str, *rows: S, role: Any = "") -> list[S]:
    return [replace(r, group=title, commands=r.commands or commands, role=role) for r in rows]


# fmt: off
COLUMN_SETTINGS = _group(
    "Columns", _CHOOSERS,
    S("target", k.COLUMNS, None, "Result", "Slump",
      "The column to predict. In fit, repeat it for a formula each."),
    S("inputs", k.COLUMNS, (), "Inputs", "A,B", "Use only these columns as inputs."),
    S("include", k.COLUMNS, (), "Also use", "A,B", "Use these columns as well as the usual ones.",
      commands="fit compare describe reproduce"),
    S("categorical", k.COLUMNS, (), "Labels", "A,B", "Use these labels or codes as inputs."),
    S("ignore", k.COLUMNS, (), "Leave out", "A,B", "Do not use these columns."),
    S("group", k.COLUMNS, None, "Hold out together", "A,B",
      "Rows that agree in these columns are held out together. By default such rows are looked "
      "for; none turns that off.", commands="fit compare reproduce check safety"),
    S("weights", k.COLUMN, None, "Weights", "Count", "The column of how much each row counts.",
      commands="fit compare describe"),
    S("uncertainty", k.COLUMN, None, "Uncertainty", "SD",
      "The column of each result's standard error. Surer rows count for more.",
      commands="fit compare describe"),
    S("keep_suspects", k.SWITCH, False, "Keep suspect rows", "",
      "Keep rows that look like mistakes.", commands="fit compare describe check safety"),
    S("keep_rows", k.ROWS, (), "Keep these rows", "7,12-14",
      "Use these rows, by their number in the file, even if they look like mistakes.",
      commands="fit compare describe check safety"),
    S("drop_rows", k.ROWS, (), "Drop these rows", "7,12-14",
      "Do not use these rows, by their number in the file.", commands=_MEASURING),
    S("where", k.pairs(replace(k.LABELS, read=str), at_first_sign=True), {}, "Only rows with",
      "Cement=CEM I", "Use only the rows with this label, or one of several: Lab=A,B.",
      commands=_MEASURING),
    S("symbols", k.pairs(k.TEXT), {}, "Symbols", "Water=w",
      "A column's symbol; for a saved formula, the input that the column holds.", "--symbol",
      f"{_CHOOSERS} design predict export check safety"),
    S("units", k.pairs(k.TEXT), {}, "Units", "Slump=cm", "A quantity's unit, where it has none.",
      "--unit", f"{_CHOOSERS} predict parse check safety"),
    S("convert", k.pairs(k.TEXT), {}, "Convert", "Strength=psi",
      "Convert a column's numbers to this unit.", commands="fit compare describe"),
)
READING_SETTINGS = _group(
    "Reading the file", f"{_CHOOSERS} design predict export check safety",
    S("sheet", k.either(k.TEXT, int, "a name or a number"), None, "Sheet", "Mixes",
      "The sheet of a workbook, by name or number."),
    S("header_row", k.WHOLE, None, "Header row", "3", "The row of column names; 0 for none."),
    S("cell_range", k.TEXT, None, "Cells", "A1:E28", "Read only these cells, header included.",
      "--range"),
    S("transpose", k.SWITCH, False, "Tests are in columns", "", "The tests are in columns."),
    S("missing", k.MARKS, (), "Marks for no value", "-200", "Another mark for no value."),
    S("zero", k.COLUMNS, (), "Blank means none", "A,B", "In these columns a blank or dash is 0."),
    S("unknown", k.COLUMNS, (), "Blank means unknown", "A,B",
      "In these columns a blank or dash is a missing value."),
    S("percents", k.COLUMNS, (), "3% is 3", "A,B", "Read 3% as 3 in these columns."),
    S("fractions", k.COLUMNS, (), "3% is 0.03", "A,B", "Read 3% as 0.03 in these columns."),
    S("decimal", k.TEXT, None, "Decimal mark", "comma", "The decimal mark: point or comma."),
    S("date_order", k.choice("dmy", "mdy", "ymd"), None, "Order of dates", "dmy",
      "What 03/04/25 is: dmy has the day first, mdy the month, and ymd the year."),
    S("encoding", k.TEXT, None, "Encoding", "gbk",
      "A text file's encoding, unless it is UTF-8, UTF-16 or Windows-1252."),
)
_STUDY = _group(
    "Methods", "fit",
    S("method", k.TEXT, "auto", "Method", "gaot", "auto tries several. Or one of {choices}."),
    S("methods", _METHODS, None, "Methods", "linear,gaot", "In place of {choices}.",
      "--methods --method", "compare"),
    S("add", _METHODS, (), "More methods", "lm,pso",
      "More methods: {choices}; a saved formula; or a scikit-learn regressor, such as "
      "RandomForestRegressor.", commands="compare"),
    S("form", k.ANYTHING, None, "Known equation", "a/b^(W/C)",
      "Fit the named constants of an equation. Or a saved formula, or a law of concrete: abrams, "
      "bolomey, feret or reference-mix."),
    S("forms", replace(k.TEXTS, admits=k.ANYTHING.admits), (), "Known equations", "a/b^(W/C)",
      "An equation, whose named constants are fitted, or a saved formula.", "--form", "compare"),
    S("correction", k.choice("factor", "term"), None, "Correction", "factor",
      "Evolve a factor or a term for the known equation.", commands="fit compare",
      own_defaults={"GAOTRegressor": "factor"}),
) + _group(
    "Testing", "fit",
    S("holdout", k.NUMBER, None, "Share held out", "0.3",
      "The share of rows kept for testing; 0 fits them all. By default 0.2, or 0 for under "
      "1,000 rows."),
    S("level", k.NUMBER, 0.9, "Error band", "0.95", "The share of new rows that the band holds."),
    S("splits", k.SPLITS, None, "Splits", "30",
      "How many splits, or groups to leave each group out in turn. By default compare makes 20 "
      "and fit 10 folds, or fewer for large tables.", commands="fit compare"),
    S("test", k.ANYTHING, None, "Test table", "FILE",
      "A second table to test on. Its rows choose nothing.", commands="fit compare"),
    S("test_group", k.LABELS, (), "Test on groups", "LabA,LabB",
      "Test on the rows of these groups. They choose nothing.", commands="fit compare"),
    S("test_share", k.NUMBER, 0.2, "Share tested", "0.3",
      "The share of rows that each split tests on.", commands="compare"),
    S("quick", k.SWITCH, False, "Trial run", "",
      "A short trial run, too small to judge the paper by.", commands="reproduce"),
)
_METHOD = _group(
    "What the formula must meet", "fit compare",
    S("style", k.choice("auto", "plain", "free"), "auto", "Style", "plain",
      "plain is a formula like a design code's, and free is any. auto recommends a plain one "
      "unless a free one clearly has a fifth less error.", own_defaults={"GAOTRegressor": "free"}),
    S("max_size", k.COUNT, None, "Largest size", "30",
      "The most numbers, symbols and operations. A sum of trees has 30 by default, or 45 if it is "
      "plain or a correction, and at most 150. A network is pruned to fit."),
    S("increasing", k.COLUMNS, (), "Rises with", "A,B", "The result must not fall as these rise."),
    S("decreasing", k.COLUMNS, (), "Falls with", "A,B", "The result must not rise as these rise."),
    S("monotonic", k.pairs(k.SIGN), None, "Trends", "Water=1",
      "The same trends, as +1 or -1 by input.", ""),
    S("bounds", k.BOUNDS, "auto", "Floor and ceiling", "0:30",
      "The result's floor and ceiling: 0: is a floor alone, auto:30 leaves the floor automatic, "
      "and none is neither. By default, where the measurements pile up; a known equation gets "
      "none.",
      own_defaults={"FormRegressor": None}),
    S("valid_range", k.pairs(k.RANGE), None, "Valid ranges", "Water=150:250",
      "Widen the range of an input over which the formula must be sound."),
    S("forbid", k.WORDS, (), "Never use", "pow,ln",
      "Operators not to use: {choices}. A network needs its activation."),
    S("units", k.SWITCH, False, "Consistent units", "",
      "Only dimensionally consistent formulas. Trees only.", "--consistent-units"),
    S("loss", k.choice("auto", "squared", "relative", "log", "robust"), "auto", "Errors", "log",
      "What is made small: squared; relative or log, for a target of many sizes; robust, for "
      "outliers. auto takes log where the rows show errors in proportion, and else squared."),
    S("rounding", k.SWITCH, True, "Short constants", "",
      "Keep every digit of the constants, which are otherwise shortened for at most 1% more error.",
      "--no-rounding"),
    role=_MEETS,
) + _group(
    "The search", "fit compare",
    S("derived", k.pairs(k.TEXT, at_first_sign=True), None, "More inputs", "wc=Water/Cement",
      "One more input, made from the others."),
    S("start", k.pairs(k.NUMBER), None, "First guesses", "a=1.5",
      "A first guess for a constant of the known equation."),
    S("operators", k.WORDS, (), "Also use", "sqrt,exp", "More operators for trees: {choices}."),
    S("sound", k.SWITCH, False, "Sound beyond the ranges", "",
      "Prefer free trees that stay finite and positive a little beyond the ranges, and do not "
      "wave. fit and compare always do.", ""),
    S("effort", k.POSITIVE, 1.0, "Effort", "3", "Make the tree search this many times as long."),
    S("time_limit", k.POSITIVE, None, "Time limit", "60",
      "Seconds, in place of the effort, and compilation apart. fit gives half to the tree search "
      "and half to its folds; compare gives them to each search. The result then depends on the "
      "computer."),
    S("mode", k.choice("sum", "paper"), "sum", "Trees", "paper",
      "sum is the method gaot, and paper is gaot-paper.", ""),
    S("warm_start", k.SWITCH, False, "Carry on", "",
      "Another fit of the same GAOTRegressor carries on from where the last one ended. "
      "gaot.fit takes the earlier result here.", ""),
    S("degree", k.WHOLE, 1, "Degree", "2", "0, 1 or 2: the method mean, linear or quadratic.", ""),
    S("base", k.ANYTHING, None, "Formula to improve", "",
      "A Formula for which the trees evolve a correction.", ""),
    S("random_state", k.ANYTHING, 0, "Methods' seed", "1",
      "An estimator's seed. In a study, it seeds the methods and leaves the rows to seed.", ""),
    role=_STEERS,
) + _group(
    "Networks", "fit compare",
    S("hidden", k.LAYERS, None, "Neurons", "8,4",
      "The neurons in each hidden layer, for at most 3,000 weights. search tries many shapes, and "
      "4/6/8,4 tries those three. By default 6, but net chooses."),
    S("activation", k.choice("tansig", "logsig", "relu"), "tansig", "Activation", "relu",
      "Of the hidden neurons: tansig, logsig or relu. The output is linear."),
    S("trainer", k.TEXT, "auto", "Trainer", "lm", "A network's method; auto is net.", ""),
    S("population", k.COUNT, None, "Population", "40", "A metaheuristic's population."),
    S("iterations", k.COUNT, None, "Iterations", "500",
      "A metaheuristic's iterations, or the most epochs of lm, bayes and bpnn."),
    S("polish", k.either(k.SWITCH, str, 'True, False or "lm"'), True, "Polish", "",
      "Run a metaheuristic as in its paper, with no Levenberg-Marquardt after it.", "--no-polish"),
    S("weight_limit", k.POSITIVE, 2.0, "Weight limit", "5",
      "A metaheuristic searches weights within plus or minus this."),
    S("validation_fraction", k.POSITIVE, 0.15, "Share held back", "0.2",
      "The share of rows that lm and a search of shapes hold back."),
    S("trainer_settings", k.pairs(k.ANYTHING), None, "Trainer's settings", "inertia=0.7",
      "A metaheuristic's own settings, by name.", ""),
    role=_STEERS,
)
_RUNNING = _group(
    "Running and saving", "fit compare reproduce",
    S("out", k.PATH, None, "Folder", "DIR", "The folder to write. By default a new one here.",
      commands=f"{_CHOOSERS} take parse convert check safety"),
    S("out", k.PATH, None, "File", "FILE", "Write a file. For a table, it is .csv or .xlsx.",
      commands="predict export design"),
    S("overwrite", k.SWITCH, False, "Replace", "", "Replace the earlier results there.",
      commands=f"{_CHOOSERS} take parse convert predict export design check safety"),
    S("seed", k.SEED, 0, "Seed", "1", "The same seed gives the same result.",
      commands="fit compare reproduce verify"),
    S("n_jobs", k.WHOLE, -1, "Cores", "2", "Cores to use; -1 is all of them.", "--jobs",
      own_defaults={"GAOTRegressor": 1, "AutoRegressor": 1}),
    S("scheduler", k.TEXT, None, "Scheduler", "ADDRESS", "Run on this Dask scheduler's workers.",
      commands="compare reproduce"),
    S("cache", k.either(k.SWITCH, str | PathLike, "True, False or a folder"), True, "Keep runs", "",
      "Neither reuse nor keep finished runs.", "--no-cache", "compare reproduce"),
)
_OTHER = _group(
    "Importing a network", "import",
    S("variable", k.TEXT, None, "Variable", "results.net", "Which of a .mat file's networks."),
    S("fold_scaling", k.SWITCH, True, "Fold the scaling", "",
      "Write the scaling as steps, not into the weights.", "--show-scaling"),
    S("rounding", k.SWITCH, False, "Short weights", "",
      "Shorten the weights; the result moves by about 0.1% of its standard deviation.", "--round"),
) + _group(
    "Exporting", "export",
    S("to", k.TEXT, None, "Export", "excel", "One of {choices}.", is_required=True),
    S("cells", k.TEXT, None, "Cells", "B2:H2", "the inputs' cells, in order."),
    S("cell", k.pairs(k.TEXT), None, "Cell", "Water=B2", "one input's cell."),
    S("percent_cells", k.TEXTS, (), "Cells formatted as %", "Air",
      "an input whose cell shows 3% and so holds 0.03, or none. Default: as in the fitted table."),
    S("table", k.SWITCH, False, "Excel table", "", "read the columns of an Excel table by name."),
    S("form", k.TEXT, None, "Form", "steps", "cell (default), steps, let or lambda."),
    S("locale", k.TEXT, None, "Language", "de", "one of {choices}."),
    S("at", k.TEXT, None, "Paste at", "J1", "where the steps will be pasted."),
    S("edge", k.TEXT, None, "Edge", "low", "the low or high edge of the error band."),
    S("name", k.TEXT, None, "Name", "NAME", "the function's name."),
    S("fragment", k.SWITCH, False, "Fragment", "", "to put in your own document."),
    S("data", k.TEXT, None, "Tests", "TABLE", "measurements for the Validation sheet."),
    S("target", k.COLUMN, None, "Result", "Slump", "the measured column among them."),
) + _group(
    "Verifying, converting and parsing", "verify",
    S("targets", k.WORDS, (), "Exports", "c,excel", "Only these of {choices}.", "--to"),
    S("points", k.WHOLE, 200, "Points", "500", "How many points to try."),
    S("units", k.TEXTS, None, "Units", "us",
      "us or si; or a pair, such as kg/m3=lb/yd3 or Slump=in.", "--to", "convert",
      is_required=True),
    S("as_steps", k.SWITCH, False, "Convert in steps", "",
      "Keep the constants, and convert in separate steps.", commands="convert"),
    S("ranges", k.pairs(k.RANGE), None, "Valid ranges", "W=150:220", "An input's valid range.",
      "--valid-range", "parse"),
) + _group(
    "Checking, and a safe version", "check safety",
    S("target", k.COLUMN, None, "Result", "Slump",
      "The measured column, if its name is not the result's. Or one of several results."),
    S("update", k.SWITCH, False, "Update", "", "Adapt the formula to the tests, and save it.",
      commands="check"),
    S("refit", k.WORDS, (), "Refit only", "K,n",
      "Update only these constants, or the fitted numbers of these steps.", commands="check"),
    S("procedure", k.choice("checked", "annex-d"), "checked", "Procedure", "annex-d",
      "annex-d gives the standard's steps alone; checked also allows for what they assume.",
      commands="safety"),
    S("scatter", _AMOUNTS, None, "Inputs' scatter", "fc=15%,d=5mm",
      "An input's coefficient of variation in practice, or its standard deviation with a unit.",
      commands="safety"),
) + _group(
    "The app", "app",
    S("port", k.COUNT, None, "Port", "8080", "The port on this computer. By default a free one."),
    S("browser", k.SWITCH, True, "Open a browser", "", "Only print the address.", "--no-browser"),
    S("shortcut", k.SWITCH, False, "Shortcut", "", "Put a shortcut on the desktop, and exit."),
) + _group(
    "Mix design", "design",
    S("goals", k.TEXTS, (), "Goals", "fc>=40",
      "A goal for a result. Also a range, class or change: Slump=18..22, S3, F4, C30/37, Slump+=5.",
      "--goal"),
    S("cost", _AMOUNTS, None, "Unit price", "C=0.11,W=0",
      "The price of a unit of each ingredient. C[CEM I]=0.13 is for one label."),
    S("co2", _AMOUNTS, None, "Unit CO₂", "C=0.9,W=0", "The CO2 of a unit of each ingredient."),
    S("minimise", k.TEXT, None, "Make least", "co2", "cost or co2, where both are given."),
    S("fixed", _AMOUNTS, None, "Fixed at", "t=28",
      "Hold an input at a number or a label. A label that is not held is chosen.", "--fix"),
    S("limits", k.TEXTS, (), "Limits", "C=250..400",
      "A limit on an input, cost, co2, binder, wb or an expression: F<=0.3*binder.", "--limit"),
    S("at_band_edge", k.SWITCH, False, "With the error band", "",
      "The whole error band must meet each goal.", "--band-edge"),
    S("margins", _AMOUNTS, None, "Margins", "fc=band",
      "Keep one result inside its goal by its band, as for a strength class, or by a number.",
      "--margin"),
    S("binder", k.TEXT, None, "Binder", "C+S+0.4*F", "The binder, where names do not tell it."),
    S("start", k.ANYTHING, None, "Mix to adjust", "log.xlsx:TM-005",
      "The mix to adjust: a table's row, or amounts as C=300,W=180.", "--from"),
    S("vary", k.COLUMNS, (), "May change", "W,SP",
      "The inputs to adjust. By default the water and admixtures; aggregates keep the volume."),
    S("trade_off", k.SWITCH, False, "Cost against CO2", "",
      "Mixes from the cheapest to the one with the least CO2."),
    S("trials", k.COUNT, None, "Trial mixes", "8", "So many mixes that would teach the most."),
    S("near", k.ANYTHING, None, "Stay near", "TABLE", "Also stay near the mixes in this table."),
    S("anywhere", k.SWITCH, False, "Anywhere", "", "Allow mixes unlike any that was measured."),
    S("count", k.WHOLE, None, "Mixes", "5", "The number of mixes, up to 20: 3, or 6 on a curve."),
    S("rounded", k.SWITCH, True, "Round", "", "Do not round the amounts.", "--exact"),
)
# fmt: on
SETTINGS = (*COLUMN_SETTINGS, *READING_SETTINGS, *_STUDY, *_METHOD, *_RUNNING, *_OTHER)
TABLE_SETTINGS = {row.name: row for row in (*COLUMN_SETTINGS, *READING_SETTINGS)}
METHOD_SETTINGS = {row.name: row for row in _METHOD}
_STUDY_SETTINGS = {row.name: row for row in (*TABLE_SETTINGS.values(), *_STUDY, *_RUNNING)}


def settings_of(command: str) -> list[S]:
    """The options of a command, with those that are its own first."""
    rows = [row for row in SETTINGS if command in row.commands.split() and row.flags]
    return sorted(rows, key=lambda row: row not in _OTHER)


def check(values: Mapping[str, Any], command: str = "") -> None:
    """Refuses a wrong type in settings by name: a table's, a study's, or those of the `command`."""
    rows = _STUDY_SETTINGS | {row.name: row for row in settings_of(command)}
    for name, value in values.items():
        rows[name].check(value)
