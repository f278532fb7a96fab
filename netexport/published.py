"""The network printed as Eq. (12)–(14) of the slump paper.

The paper is "Application of Three Metaheuristic Techniques in Simulation of Concrete Slump".
"""

from gaot_formulas import Variable
from netexport.network import Layer, Network, Scaling

_HIDDEN = Layer(
    [
        [0.0384, -0.7997, -0.0212, -0.8032, 0.8395, -0.6082, -0.9534],
        [-0.5088, 0.7849, -0.9327, -0.8099, 0.5248, 0.5034, 0.5838],
        [-0.4529, -0.2884, -0.9269, -1.0198, 0.7335, -0.7290, -0.1157],
        [-0.3728, -0.9210, 0.3470, 0.5572, 0.7748, -0.9547, 0.5835],
        [-0.9642, 0.3015, 0.6630, 0.1027, -0.1102, -0.9227, 0.9675],
        [-0.3548, -0.0485, -0.2256, 1.5514, 0.0741, -0.6239, -0.5380],
    ],
    [-1.8084, 1.0850, 0.3617, -0.3617, -1.0850, -1.8084],
    "tansig",
)
_OUTPUT = Layer([[-0.1317, -0.8109, 0.5922, 0.3680, 0.8241, -0.5218]], [-0.2127])

# The ranges of Yeh's 103 tests, which the paper used.
_INGREDIENTS = (
    Variable("Cement", "C", "kg/m³", 137.0, 374.0),
    Variable("Slag", "S", "kg/m³", 0.0, 193.0),
    Variable("Fly ash", "F", "kg/m³", 0.0, 260.0),
    Variable("Water", "W", "kg/m³", 160.0, 240.0),
    Variable("SP", "SP", "kg/m³", 4.4, 19.0),
    Variable("Coarse Aggr.", "CA", "kg/m³", 708.0, 1049.9),
    Variable("Fine Aggr.", "FA", "kg/m³", 640.6, 902.0),
)
_SLUMP = Variable("Slump", "Slump", "cm", 0.0, 29.0)


def published_slump_network(scaled: bool = False) -> Network:
    """The equations as printed. They do not predict slump: the weights are untrained.

    The paper gives no scaling. `scaled=True` adds MATLAB's usual one, which maps the range of each
    input and of the output onto [−1, 1].
    """
    before = _onto_unit(*_INGREDIENTS) if scaled else None
    after = _onto_unit(_SLUMP).inverse() if scaled else None
    about = {
        "method": "Eq. (12)–(14) of the slump paper, " + ("scaled" if scaled else "as printed"),
        "warning": "These weights are untrained and do not predict slump.",
    }
    return Network((_HIDDEN, _OUTPUT), before, after, _INGREDIENTS, (_SLUMP,), about)


def _onto_unit(*variables: Variable) -> Scaling:
    return Scaling.min_max([v.low or 0 for v in variables], [v.high or 0 for v in variables])
