import subprocess

import numpy as np
import pytest
from scipy.io import loadmat, savemat

from gaot.verify.jobs import Job
from gaot.verify.office import run_workbook
from gaot.verify.programs import run_python
from gaot_formulas import GaotError
from netexport import load_network
from outside import program, shared_file


def real_jobs():
    """Each output of the two real networks, with MATLAB's own predictions."""
    for file, inputs, outputs in (("Chemical_data.mat", "x", "y"), ("ann.mat", "i", "fg_outputs")):
        path = shared_file(f"real-files/{file}")
        saved, network = loadmat(path), load_network(path)
        assert np.abs(network.predict(saved[inputs].T).T - saved[outputs]).max() < 1e-9
        for k, expected in enumerate(saved[outputs]):
            for fold in (True, False):
                yield Job(network.to_formula(k, fold_scaling=fold), saved[inputs].T), expected


@pytest.mark.parametrize("way", ["predict", "python", "workbook"])
def test_real_networks_give_matlabs_predictions(way, tmp_path):
    if way == "workbook":
        program("soffice")
    jobs, expected = zip(*real_jobs(), strict=True)
    runner = {"python": run_python, "workbook": run_workbook}.get(way)
    results = runner(jobs, tmp_path) if runner else [job.expected() for job in jobs]
    gaps = [
        np.abs(ours[:, 0] - theirs).max() for ours, theirs in zip(results, expected, strict=True)
    ]
    assert len(gaps) == 6
    assert np.max(gaps) < 1e-9


def cell(*items, shape=(-1, 1)):
    array = np.empty(len(items), dtype=object)
    for k, item in enumerate(items):
        array[k] = item
    return array.reshape(shape)


def end(*steps, **more):
    names, settings = (cell(*(step[k] for step in steps)) for k in (0, 1))
    return {"processFcns": names, "processSettings": settings, **more}


def net(**changes):
    """y = 100·tanh(0.05·(x − 20) − 1) + 200, from three inputs of which one is kept."""
    link, none = {"weightFcn": "dotprod", "delays": 0}, np.empty((0, 0))
    removal = {"keep": 2, "remove": [1, 3], "xrows": 3}
    into = {"xmin": np.uint8(20), "xmax": np.uint8(60), "ymin": -1, "ymax": 1}
    out = {"xmean": 200, "xstd": 100, "ymean": 0, "ystd": 1}
    return {
        "inputs": cell(end(("removeconstantrows", removal), ("mapminmax", into))),
        "outputs": cell(none, end(("mapstd", out), range=[[100, 300]]), shape=(1, 2)),
        "layers": layers("tansig", "purelin"),
        "inputConnect": [[1], [0]],
        "layerConnect": [[0, 0], [1, 0]],
        "outputConnect": [[0, 1]],
        "biasConnect": [[1], [0]],
        "inputWeights": cell(link, none),
        "layerWeights": cell(none, none, link, none, shape=(2, 2)),
        "IW": cell(1.0, none),
        "LW": cell(none, none, 1.0, none, shape=(2, 2)),
        "b": cell(0.0, none),
    } | changes


def layers(*names):
    return cell(*({"transferFcn": name, "netInputFcn": "netsum"} for name in names))


def test_a_network_inside_a_struct_with_other_processing(tmp_path):
    savemat(tmp_path / "a.mat", {"results": {"best": net(), "rmse": 1.0}})
    formula = load_network(tmp_path / "a.mat").to_formula()
    assert formula.predict([[7, 30, 9]]) == pytest.approx(153.79, abs=0.005)
    assert (formula.output.low, formula.output.high) == (100, 300)


def test_choosing_among_networks(tmp_path):
    savemat(tmp_path / "a.mat", {"nets": cell(net(), net(layers=layers("logsig", "poslin")))})
    with pytest.raises(GaotError, match=r"`variable`: nets\{1\}, nets\{2\}"):
        load_network(tmp_path / "a.mat")
    second = load_network(tmp_path / "a.mat", variable="nets{2}")
    assert second.predict([[7, 30, 9]]) == pytest.approx(200 + 100 / (1 + np.exp(0.5)))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"layers": layers("radbas", "purelin")}, "transfer function 'radbas'"),
        ({"inputConnect": [[1], [1]]}, "skip a layer"),
        ({"layerConnect": [[1, 0], [1, 0]]}, "recurrent"),
        ({"inputWeights": cell({"weightFcn": "dotprod", "delays": [1, 2]})}, "delays"),
        ({"inputWeights": cell({"weightFcn": "dist", "delays": 0})}, "'dist'"),
        ({"inputs": cell(end(("mystep", {"a": 1})))}, "'mystep'"),
        ({"inputs": cell(end(), end())}, "2 separate input blocks"),
        ({"IW": cell(np.empty((1, 0)))}, "train it"),
        ({"IW": cell([1.0, 2.0])}, "2 weights for each neuron, which does not fit the 1 inputs"),
        ({"IW": cell(np.nan)}, "not a finite number"),
        ({"LW": 3}, "not a whole network"),
    ],
)
def test_unsupported_networks_name_the_cause(changes, message, tmp_path):
    savemat(tmp_path / "a.mat", {"net": net(**changes)})
    with pytest.raises(GaotError, match=message):
        load_network(tmp_path / "a.mat")


def test_files_with_no_network(tmp_path):
    savemat(tmp_path / "data.mat", {"x": np.eye(50), "t": 1})
    whole = (tmp_path / "data.mat").read_bytes()
    (tmp_path / "cut.mat").write_bytes(whole[:300])
    (tmp_path / "empty.mat").touch()
    (tmp_path / "new.mat").write_bytes(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + bytes(400))
    (tmp_path / "model.pkl").touch()
    for name, message in {
        "data.mat": "no network; its variables are: x, t",
        "cut.mat": "damaged",
        "empty.mat": "damaged",
        "new.mat": "-v7.3",
        "model.pkl": "runs code",
        "absent.mat": "no such file",
    }.items():
        with pytest.raises(GaotError, match=message):
            load_network(tmp_path / name)


CONSTANTS = """
% ===== NEURAL NETWORK CONSTANTS =====
x1_step1.keep = [1 3];
x1_step2.xoffset = [137;160];
x1_step2.gain = [0.00843881856540084;0.025];
x1_step2.ymin = -1;
b1 = [-1.5;0.25; ...  continued
  2e-01];
IW1_1 = [0.5 -1.25;-0.75 0.3;1.5 -2];
b2 = [0.1;-0.2];
LW2_1 = [0.3 -0.6 0.9;-1 0.4 0.2];
b3 = -0.35;
LW3_2 = [1.2 -0.8];
y1_step1.ymin = -1;
y1_step1.gain = 0.0689655172413793;
y1_step1.xoffset = 0;
"""
CELL_FORM = f"""function [Y,Xf,Af] = net(X,~,~)
%#ok<*RPMT0>
{CONSTANTS}
isCellX = iscell(X);
if ~isCellX, X = {{X}}; end;
TS = size(X,2); % timesteps
if ~isempty(X)
  Q = size(X{{1}},1); % samples/series
else
  Q = 0;
end
Y = cell(1,TS);
for ts=1:TS
    X{{1,ts}} = X{{1,ts}}';
    temp = removeconstantrows_apply(X{{1,ts}},x1_step1);
    Xp1 = mapminmax_apply(temp,x1_step2);
    a1 = tansig_apply(repmat(b1,1,Q) + IW1_1*Xp1);
    a2 = logsig_apply(repmat(b2,1,Q) + LW2_1*a1);
    a3 = repmat(b3,1,Q) + LW3_2*a2;
    Y{{1,ts}} = mapminmax_reverse(a3,y1_step1);
    Y{{1,ts}} = Y{{1,ts}}';
end
Xf = cell(1,0);
Af = cell(3,0);
if ~isCellX
  Y = cell2mat(Y);
end
end
function y = removeconstantrows_apply(x,settings)
  y = x(settings.keep,:);
end
function y = mapminmax_apply(x,settings)
  y = (x - settings.xoffset) .* settings.gain + settings.ymin;
end
function a = tansig_apply(n,~)
  a = 2 ./ (1 + exp(-2*n)) - 1;
end
function a = logsig_apply(n,~)
  a = 1 ./ (1 + exp(-n));
end
function x = mapminmax_reverse(y,settings)
  x = (y - settings.ymin) ./ settings.gain + settings.xoffset;
end
"""
OLD_MATRIX_FORM = f"""function [y1] = net(x1)
{CONSTANTS.replace("1.k", "1_k").replace("2.x", "2_x").replace("2.g", "2_g").replace("2.y", "2_y")}
Q = size(x1,2);
xp1 = removeconstantrows_apply(x1,x1_step1_keep,x1_step1_remove);
xp1 = mapminmax_apply(xp1,x1_step2_gain,x1_step2_xoffset,x1_step2_ymin);
a1 = tansig_apply(repmat(b1,1,Q) + IW1_1*xp1);
a2 = logsig_apply(repmat(b2,1,Q) + LW2_1*a1);
a3 = repmat(b3,1,Q) + LW3_2*a2;
y1 = mapminmax_reverse(a3,y1_step1);
end
"""


def test_generated_functions_give_what_octave_computes(tmp_path):
    (tmp_path / "net.m").write_text(CELL_FORM)
    (tmp_path / "old.m").write_text(OLD_MATRIX_FORM, newline="\r\n")
    script = "printf('%.17g ', net([200 5 170; 350 5 230]))"
    command = [program("octave"), "--no-gui", "--norc", "--quiet", "--eval", script]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    for name in ("net.m", "old.m"):
        formula = load_network(tmp_path / name).to_formula()
        ours = formula.predict([[200, 5, 170], [350, 5, 230]])
        assert ours == pytest.approx(np.array(printed.split(), dtype=float), abs=1e-12)
        assert (formula.output.low, formula.output.high) == (0, 29)


@pytest.mark.parametrize("size", ["Each X{1,ts} = Qx4", "x = 4xQ"])
def test_constant_inputs_keep_their_places_and_the_others_their_ranges(size, tmp_path):
    (tmp_path / "net.m").write_text(CELL_FORM)
    (tmp_path / "four.m").write_text(CELL_FORM.replace("%#ok", f"% {size} matrix, input #1\n%#ok"))
    three, four = (load_network(tmp_path / name) for name in ("net.m", "four.m"))
    ranges = [(137, 374), (None, None), (160, 240), (None, None)]
    assert [(v.low, v.high) for v in four.inputs] == ranges
    assert four.to_formula().predict([[200, 5, 170, 9]]) == pytest.approx(
        three.predict([[200, 5, 170]])
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("b3 = -0.35", "b3 = pi / 2", "b3 is not a matrix of plain numbers"),
        ("Xf = cell(1,0);", "disp('done');", "disp"),
        ("  Y = cell2mat(Y);", "  Y = 10 * cell2mat(Y);", "no part of a plain"),
        ("LW3_2*a2", "LW3_2*a1", "no part of a plain"),
        ("LW3_2*a2", "LW3_2*a2 + IW3_1*Xp1", "several sources"),
        ("logsig_apply(rep", "softmax_apply(rep", "'softmax'"),
        ("[1.2 -0.8]", "[1.2 -0.8 1]", "does not fit the 2 neurons of layer 2"),
        ("-0.75 0.3", "-0.75", "equal rows"),
        ("b2 = [0.1;-0.2];", "", "uses b2 without"),
        ("x1_step2.ymin = -1;", "", "lacks the setting 'ymin'"),
        ("IW1_1 =", "W =", "no weights IW1_1"),
        (CELL_FORM[CELL_FORM.index("    Y{1,ts} = map") :], "", "is the file whole"),
    ],
    ids=lambda text: text[:12],
)
def test_edited_functions_are_refused(old, new, message, tmp_path):
    (tmp_path / "net.m").write_text(CELL_FORM.replace(old, new))
    with pytest.raises(GaotError, match=message):
        load_network(tmp_path / "net.m")
