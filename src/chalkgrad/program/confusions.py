"""What is commonly written in place of what. In a wrap, {} stands for an expression.

The audit's mutants make the blatant swaps in the reference. An explanation tries all of these on a student's code.
"""

import ast

# For each operator: those that a grader must tell from it, and further ones that students take for it.
_OPERATORS: dict[type, tuple[str, str]] = {
    **{ast.Add: ("-", "*"), ast.Sub: ("+", ""), ast.Mult: ("/", "@,+"), ast.Div: ("*", "//"), ast.MatMult: ("*", "")},
    **{
        ast.Pow: ("*", ""),
        ast.FloorDiv: ("*", "/,%"),
        ast.Mod: ("//", ""),
        ast.BitAnd: ("|", ""),
        ast.BitOr: ("&", ""),
    },
    **{
        ast.BitXor: ("", "**"),
        ast.And: ("or", ""),
        ast.Or: ("and", ""),
        ast.Eq: ("!=", "<=,>="),
        ast.NotEq: ("==", ""),
    },
    **{ast.Lt: ("<=,>", ""), ast.LtE: ("<,>=", ""), ast.Gt: (">=,<", ""), ast.GtE: (">,<=", "")},
    **{ast.Is: ("is not", ""), ast.IsNot: ("is", ""), ast.In: ("not in", ""), ast.NotIn: ("in", "")},
}
BLATANT_OPERATORS = {kind: list(filter(None, row[0].split(","))) for kind, row in _OPERATORS.items()}
OPERATORS = {kind: list(filter(None, ",".join(row).split(","))) for kind, row in _OPERATORS.items()}
_OPPOSITES = "max min,maximum minimum,argmax argmin,sum mean,all any,sin cos,zeros ones,zeros_like ones_like,tril triu"
_RELATED = """max argmax,min argmin,sum max,sum prod,mean median,std var,empty zeros,empty_like zeros_like,log exp,
    log log2 log10 log1p,exp expm1,floor ceil round,eig eigh,inv pinv,dot outer multiply,sort argsort,cumsum sum,
    hstack vstack,max maximum,min minimum,sqrt square abs,repeat tile,inner outer,size ndim,ones eye,append extend"""
OPPOSITE = {one: other for pair in _OPPOSITES.split(",") for one, other in (pair.split(), pair.split()[::-1])}
_FAMILIES = [family.split() for family in f"{_OPPOSITES},{_RELATED}".split(",")]
_REDUCTIONS = {"sum", "mean", "max", "min", "argmax", "argmin", "std", "var", "norm", "cumsum", "prod", "any", "all"}
OPTIONS = {
    **dict.fromkeys(_REDUCTIONS, ("axis=0", "axis=1", "axis=-1", "keepdims=True", "axis=-1, keepdims=True")),
    **dict.fromkeys(("zeros_like", "empty_like", "full_like", "ones_like", "array", "asarray"), ("dtype=float",)),
    **{"cov": ("bias=True", "rowvar=False"), "argsort": ("kind='stable'",), "svd": ("full_matrices=False",)},
    **dict.fromkeys(("concatenate", "stack", "sort"), ("axis=0", "axis=1")),
    **dict.fromkeys(("softmax", "log_softmax", "logsumexp"), ("dim=0", "dim=-1", "keepdim=True")),
    **{"triu": ("k=1",), "tril": ("k=-1",), "choice": ("replace=False",)},
}
USUAL_WRAPS = ("-{}", "{}.T", "{} / 2", "{} * 2", "{} ** 2", "{} ** 0.5", "{} + 1", "{} - 1", "1 - {}")
RARER_WRAPS = (
    *("abs({})", "1 / {}", "np.log({})", "np.exp({})", "{}[:, None]", "{}[::-1]", "{}.sum()", "{}.mean()"),
    *("{}.sum(0)", "{}.sum(-1)", "np.array({})", "np.array({}, float)", "np.array({}, int)", "np.maximum({}, 0)"),
    *("np.atleast_2d({})", "{}.ravel()", "{0} - {0}.max(-1, keepdims=True)", "{0} - {0}.mean(0)", "{}[:, ::-1]"),
    *("{0} / {0}.sum(-1, keepdims=True)", "np.linalg.inv({})"),
)


def relatives(name: str) -> list[str]:
    return [other for family in _FAMILIES if name in family for other in family if other != name]
