"""Makes C++ identifiers of the names in a file."""

import re
from collections.abc import Iterable

KEYWORDS = """
alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
constinit continue decltype default delete do double dynamic_cast else enum explicit export extern
false float for friend goto if import inline int long module mutable namespace new noexcept not
not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires
return short signed sizeof static static_assert static_cast struct switch template this
thread_local throw true try typedef typeid typename typeof union unsigned using virtual void
volatile wchar_t while xor xor_eq
"""
MACROS = """
alloca assert errno far i386 interface linux major math_errhandling minor near offsetof setjmp
small stderr stdin stdout unix va_arg va_copy va_end va_start
"""
# What the header itself writes without `ingot::`, other than ops.
OURS = """
bfloat16 circular default_precision each half ingot keepdim main nn none reflect replicate
results_type signature std tensor
"""
RESERVED = frozenset(f"{KEYWORDS} {MACROS} {OURS}".split())
STRUCT_SUFFIX = "_module"
LONGEST = 40


def identifier(text: str, otherwise: str, longest: int = LONGEST) -> str:
    name = "_".join(re.findall("[A-Za-z0-9]+", text))[-longest:].strip("_")
    if not re.match("[A-Z][a-z]+([A-Z][a-z0-9]+)*$", name):
        name = name.lower()  # Any other name with capitals may be a macro's.
    if not name[:1].isalpha():
        name = f"{otherwise}_{name}".rstrip("_")[:longest].rstrip("_")
    is_taken = name in RESERVED or re.fullmatch(
        rf"ingot_.*|.*{STRUCT_SUFFIX}|(in|out)put\d*_type", name
    )
    return f"{name.removeprefix('ingot_')}_" if is_taken else name


class Names:
    """Hands out names, each of them once."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.taken = set(taken)
        self.tried: dict[str, int] = {}

    def fresh(self, wanted: str, suffix: str = "") -> str:
        name = wanted + suffix
        while name in self.taken:
            self.tried[wanted] = self.tried.get(wanted, 1) + 1
            name = f"{wanted}{'_' * wanted[-1].isdigit()}{self.tried[wanted]}{suffix}"
        self.taken.add(name)
        return name
