"""Concrete's ingredients among a table's columns, and the binder and ratio that follow from them.

A name counts only if every word of it is understood, so "Water absorption" is no water and
"Cement strength" no cement.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

from gaot_formulas.expression import Expr, Symbol, add
from gaot_formulas.names.unit_names import same_unit, split_unit
from gaot_formulas.variable import Variable

# Whole names, in lower case and without accents or spaces.
_NAMES = {
    "binder": r"binders?|cementitious(materials?)?|bindemittel|liant|legante|aglomerante"
    r"|ligante|bindmiddel|baglayıcı|胶凝材料|胶材|結合材|вяжущее",
    "cement": r"(ordinary)?(portland)?cement|opc|ppc|cem(i{1,3}|iv|v)|(portland)?zement|ciment"
    r"|cemento|cimento|cimen?to|sement|水泥|セメント|цемент",
    "slag": r"(ground)?(granulated)?(blastfurnace)?slag(cement|powder)?|gg?bf?s|bfs|laitier|loppa"
    r"|huttensand(mehl)?|escoria|(hoogoven)?slak|curuf|矿渣粉?|矿粉|高炉スラグ|шлак",
    "fly ash": r"(class[cf])?flyash(class[cf])?|pfa|pulveri[sz]edfuelash|(steinkohlen)?flugasche"
    r"|cendres?volantes?|cenizas?volantes?|cinzas?volantes?|cener[ei]volant[ei]|vliegas|ucucukul"
    r"|粉煤灰|フライアッシュ|зола(уноса)?",
    "silica fume": r"silicafume|microsilica|sili[ck]astaub|mikrosili[ck]a|(fumee|humo|fumo)silice"
    r"|silicaativa|硅灰|микрокремнезем",
    "addition": r"nanosilica|metakaolin|calcinedclay|(ricehusk|palmoilfuel|bagasse)ash|rha|pofa"
    r"|(natural)?pozzolana?|scms?",
    "sand": r"sand|fineagg(r|regates?)?|sable|arena|areia|sabbia|zand|砂|песок",
    "gravel": r"gravel|coarseagg(r|regates?)?|kies|gravier|grava|brita|ghiaia|grind|щебень",
    "water": r"(free|mixing|mix|effective|added)?water|(zugabe|anmach)?wasser|eau(efficace)?"
    r"|agua|acqua|woda|水|用水量?|単位水量|вода",
    "admixture": r"(chemical)?admixtures?|admix|(super)?plastici[sz]ers?|hrwra?|wra|pce|aea"
    r"|(highrange)?waterreduc(er|ing)(agent|admixture)?|retarder|accelerator|vma"
    r"|airentrain(er|ing|ment)(agent|admixture)?|fliessmittel|zusatzmittel|adjuvant"
    r"|(super)?plastifi(ant|cante|ceerder)|aditivo|additivo|superfluidificante|(高效)?减水剂"
    r"|外加剂|混和剤|(супер)?пластификатор",
    "age": r"(curing|test(ing)?|specimen)?age(attest(ing)?)?"
    r"|curing(time|days|period)|alter|edad|龄期",
    "ratio": r"w(ater)?(/|to)?(c|b|cm|cement|binder)(ratio)?|w/z(wert)?",
    "strength": r"(concrete|cube|cylinder|\d+d(ays?)?)*(compressive)?strength((at)?\d+d(ays?)?)?"
    r"|f'?c[mu]?(28)?|druckfestigkeit|抗压强度",
    "slump": r"(initial|final|fresh|measured|actual|mean|average|concrete|\d+(min|h))*"
    r"(slump|setzmass|affaissement|asentamiento|revenimiento|abatimento|abbassamento|zetmaat"
    r"|坍落度|スランプ|осадкаконуса)(value|test|initial|final)?((at|after|t)?\d+(min[a-z]*|h[a-z]*)?)?",
}
_TRENDS = {
    "strength": {"water": -1, "ratio": -1, "cement": 1, "binder": 1, "age": 1},
    "slump": {"water": 1},
}
_KINDS = {"age": "", "ratio": "", "strength": ""}
_KINDS |= {"slag": "addition", "fly ash": "addition", "silica fume": "addition"}
_KINDS |= {"sand": "inert", "gravel": "inert"}
# As on a delivery note: a cement's type and strength class, and an aggregate's sizes.
_GRADE = re.compile(
    r"(?<=[iv])/[abc](?:-[a-z]+)?\b|\b[345]2[.,]5 ?[nrl]?\b|\b\d+(?:[/-]\d+(?: ?mm)?| ?mm)\b"
)
_TYPE = re.compile(r"^(\w+) +\(?cem ?(i{1,3}|iv|v)\b")
# Parts of the names of other things that are given in kg/m³ and are surely no binder.
_INERT = re.compile(
    r"agg|sand|gravel|stone|coarse|fine|\dmm|filler|fib(er|re)|rubber|pigment|densit|weight|^rca$"
    r"|kies|splitt|kornung|zuschlag|sable|gravi|granul|arena|grava|arido|areia|brita|agrega|sabbia"
    r"|ghiaia|zand|grind|砂|石|骨料|骨材|песок|щебень"
)
_PADDING = re.compile(
    r"\b(content|amount|quantity|dosage|dose|mass|total|of|de|di|component \d+)\b|gehalt\b"
    r"|(?<=..)用量"
)
# Symbols say too little, unless their unit is an amount in a volume.
_SYMBOLS = {"c": "cement", "w": "water", "f": "addition", "sf": "addition", "mk": "addition"}
_SYMBOLS |= {"sp": "admixture", "ca": "inert", "fa": "sand or addition", "s": "sand or addition"}
_MASS = re.compile(r"(kg|g|lbs?|pcy|кг)(?!\w)", re.IGNORECASE)
_PER_VOLUME = re.compile(r"(m|yd)\W{0,2}[3³]|pcy", re.IGNORECASE)
_LITRES = re.compile(r"^(l|lt|ltr|lit(re|er)s?|dm[3³])(?!\w)", re.IGNORECASE)


@dataclass(frozen=True)
class Concrete:
    """`binders` are amounts in one unit, each counted in full. `water` is in that unit too, or
    in litres beside kilograms. `admixtures` are in any unit."""

    binders: tuple[Variable, ...]
    water: Variable | None
    admixtures: tuple[Variable, ...]

    @property
    def unit(self) -> str:
        return self.binders[0].unit

    @property
    def binder(self) -> Expr:
        return add(*(Symbol(v.symbol) for v in self.binders))

    @property
    def water_binder(self) -> Expr | None:
        return Symbol(self.water.symbol) / self.binder if self.water else None


def concrete_in(variables: Sequence[Variable]) -> Concrete | None:
    """None unless the whole binder is surely among them, as amounts."""
    numeric = [v for v in variables if not v.category]
    kinds = {v: kind_of(v) for v in numeric}

    def all_of(*wanted: str) -> list[Variable]:
        return [v for v in numeric if kinds[v] in wanted]

    totals = [v for v in all_of("binder") if _is_amount(v)]
    main = totals or all_of("cement")
    if not main or len(totals) > 1 or not _is_amount(max(main, key=lambda v: v.high or 0)):
        return None
    binders, unit = totals, main[0].unit
    if not totals:
        for v in all_of("sand or addition"):
            if v.high is None or main[0].high is None:
                return None
            kinds[v] = "inert" if v.high > main[0].high else "addition"
        binders = all_of("cement", "addition")
        # An unknown amount may be one more binder.
        is_doubtful = unit and any(v.unit and same_unit(v.unit, unit) for v in all_of(""))
        if is_doubtful or not all(_is_in(v, unit) for v in binders):
            return None
    waters = all_of("water")
    has_water = len(waters) == 1 and _is_in(waters[0], unit, is_water=True)
    return Concrete(tuple(binders), waters[0] if has_water else None, tuple(all_of("admixture")))


def known_trends(inputs: Sequence[Variable], output: Variable) -> list[int]:
    """For each input, +1 or -1 where concrete's strength or slump is known to follow it, or 0."""
    kinds = [_material(v) if not v.category else "" for v in inputs]
    trends = _TRENDS.get(_material(output), {})
    # Timber has a strength and an age too.
    is_concrete = _material(output) == "slump" or not {"cement", "binder", "ratio"}.isdisjoint(
        kinds
    )
    # With a water-cement ratio held, more water is more paste, which is no weakness.
    held = ("water", "cement", "binder") if "ratio" in kinds else ()
    return [trends.get(kind, 0) * (is_concrete and kind not in held) for kind in kinds]


def kind_of(variable: Variable) -> str:
    """By its name: "cement", "addition", "binder", "water", "admixture", "inert", "slump" or ""."""
    material = _material(variable)
    return _KINDS.get(material, material)


def same_ingredient(
    variable: Variable, own: Sequence[Variable], others: Sequence[Variable]
) -> Variable | None:
    """The one of the `others` that is this one of its `own` by another name, as GGBS is slag."""
    material = _material(variable)
    if not (_KINDS.get(material) or material in ("cement", "water")):
        return None
    mine, theirs = (
        [v for v in group if not v.category and _material(v) == material] for group in (own, others)
    )
    if not len(mine) == len(theirs) == 1:
        return None
    # Gravel 4/8 is gravel, but it is not gravel 8/16.
    grades = (_key(" ".join(_GRADE.findall(v.name.casefold()))) for v in (variable, theirs[0]))
    return theirs[0] if len(set(grades) - {""}) < 2 else None


def ingredients_like(wanted: str, names: Sequence[str]) -> list[str]:
    """The names of the ingredient that is wanted, such as CEM I for "cement"."""
    variable = Variable(wanted, "")
    return [name for name in names if same_ingredient(variable, [variable], [Variable(name, "")])]


def holds_in(variable: Variable, unit: str) -> bool:
    """Whether its numbers hold in that unit too, as for water in litres and in kilograms."""
    if same_unit(variable.unit, unit):
        return True
    doses = (variable, replace(variable, name=split_unit(variable.name)[0], unit=unit))
    if "%" in unit and all(map(is_share_of_binder, doses)):
        is_bare = "%" in (variable.unit.strip(), unit.strip())
        return is_bare or _is_of_cement(doses[0]) == _is_of_cement(doses[1])
    return kind_of(variable) == "water" and same_unit(
        *(_LITRES.sub("kg", u) for u in (variable.unit, unit))
    )


def _material(variable: Variable) -> str:
    name = unicodedata.normalize("NFKC", split_unit(variable.name)[0]).casefold()
    name = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFD", name))
    name = re.sub(r"[(\[][^()\[\]]*[)\]]", " ", unicodedata.normalize("NFC", name))
    key = _key(name)
    if key in _SYMBOLS:
        is_dose = key == "sp" and "%" in variable.unit
        return _SYMBOLS[key] if is_dose or _PER_VOLUME.search(variable.unit) else ""
    plain = _key(_TYPE.sub(r"\1", _GRADE.sub(" ", name)))
    known = next((kind for kind, names in _NAMES.items() if re.fullmatch(names, plain)), "")
    is_powder = re.search(r"ash|slag|cement|glass", key) and not re.search(r"agg|sand|wash", key)
    return known or ("inert" if _INERT.search(key) and not is_powder else "")


def _key(name: str) -> str:
    return re.sub(r"[\s.,\-]", "", _PADDING.sub("", name.replace("_", " ")))


def is_share_of_binder(variable: Variable) -> bool:
    """Whether it is a dose in percent: its unit says of what, or it is an admixture."""
    said = f"{variable.name} {variable.unit}".casefold()
    if re.search(r"%.*(binder|cement|bwo[bc]|v\. ?z|liant)", said):
        return True
    return variable.unit.strip() == "%" and kind_of(variable) == "admixture"


def dosed_on(dose: Variable, binders: Sequence[Variable]) -> Sequence[Variable]:
    """What a dose in percent is a share of: the binder, or the cement if it says so."""
    cements = [v for v in binders if kind_of(v) == "cement"]
    return cements if _is_of_cement(dose) and cements else binders


def _is_of_cement(dose: Variable) -> bool:
    return bool(re.search(r"%.*(cement\b|bwoc)", f"{dose.name} {dose.unit}".casefold()))


def _is_amount(variable: Variable) -> bool:
    """With no unit, values up to 100 may be percentages."""
    if variable.unit:
        return bool(_MASS.match(variable.unit))
    return "%" not in variable.name and (variable.high is None or variable.high > 100)


def _is_in(variable: Variable, unit: str, is_water: bool = False) -> bool:
    own = _LITRES.sub("kg", variable.unit) if is_water else variable.unit
    if own or unit:
        return bool(own and unit) and same_unit(own, unit)
    # A bare number up to 1 beside amounts is a fraction.
    return "%" not in variable.name and not 0 < (variable.high or 0) <= 1
