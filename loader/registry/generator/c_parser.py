"""Parses the declarations of a preprocessed C header. It knows only the C that NVIDIA's use."""

import ast
import operator
import re
from collections.abc import Callable

import layout
from declarations import Constant, Declarations, RegistryError, Typedef, split_list
from model import Prototype

OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.LShift: operator.lshift,
    ast.BitOr: operator.or_,
}
BODY = re.compile(r"(struct|union|enum)\b ?(\w*) ?\{(.*)\} ?(.*)")
KEYWORDS = {"char", "const", "double", "float", "int", "long", "short", "unsigned", "void"}


def statements(text: str) -> list[str]:
    """Splits at each semicolon outside braces. Functions with a body are dropped."""
    found, start, depth, is_function = [], 0, 0, False
    for mark in re.finditer(r"[{};]", text):
        if mark[0] == "{" and not depth:
            is_function = text[start : mark.start()].rstrip().endswith(")")
        depth += (mark[0] == "{") - (mark[0] == "}")
        if not depth and (mark[0] == ";" or is_function):
            found += [] if is_function else [text[start : mark.start()].strip()]
            start, is_function = mark.end(), False
    return [statement for statement in found if statement]


class Parser:
    """Collects the types, enumerators and functions of the text that it is given."""

    def __init__(self) -> None:
        self.found = Declarations()
        self.functions: dict[str, Prototype] = {}
        self._values: dict[str, int] = {}
        self._header = ""

    def add(self, text: str, header: str) -> None:
        """Parses the text that came from the file `header`."""
        self._header = header
        text = re.sub(r'__attribute__ ?\(\(\w+(\(("[^"]*")\))?\)\)|\bextern\b', "", text)
        text = " ".join(text.split())
        for statement in statements(text):
            if statement.startswith("typedef "):
                self._typedef(statement.removeprefix("typedef "))
            elif body := BODY.fullmatch(statement):
                self._define(f"{body[1]} {body[2]}", body)
            elif call := re.fullmatch(r"([\w *]+?) ?\b(\w+) ?\((.*)\)", statement):
                self.functions[call[2]] = Prototype(self._spell(call[1]), self._parameters(call[3]))
            elif not re.fullmatch(r"struct \w+", statement):
                raise RegistryError(f"{header}: cannot parse '{statement[:200]}'")

    def _evaluate(self, text: str) -> int:
        def value(node: ast.expr) -> int:
            if isinstance(node, ast.Constant) and isinstance(node.value, int):
                return node.value
            if isinstance(node, ast.Name) and node.id in self._values:
                return self._values[node.id]
            if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
                return -value(node.operand)
            if isinstance(node, ast.BinOp) and type(node.op) in OPERATORS:
                return OPERATORS[type(node.op)](value(node.left), value(node.right))
            raise RegistryError(f"{self._header}: cannot evaluate '{text}'")

        bare = re.sub(r"\b(0x[\da-f]+|\d+)[ul]+\b", r"\1", text.strip(), flags=re.IGNORECASE)
        bare = re.sub(
            r"sizeof ?\(([\w *]+)\)", lambda m: str(layout.of(m[1], self.found).size), bare
        )
        number = value(ast.parse(bare, mode="eval").body)
        # A plain 1 shifted into the sign bit gives a negative int.
        return number - 2**32 if number >= 2**31 and re.search(r"\d ?<<", text) else number

    @staticmethod
    def _spell(text: str) -> str:
        spelling = re.sub(r" ?\* ?", "* ", text.strip()).replace("* *", "**").strip()
        spelling = re.sub(r"\bunsigned\b(?! (?:char|short|int|long))", "unsigned int", spelling)
        return re.sub(r"^(\w+) const\b", r"const \1", spelling)

    def _parameters(self, text: str) -> tuple[str, ...]:
        each = [] if text.strip() == "void" else split_list(text)
        return tuple(self._declarator(one)[1].removesuffix(" const") for one in each)

    def _declarator(self, text: str) -> tuple[str, str]:
        """The name that `text` declares, which may be empty, and the spelling of its type."""
        if pointer := re.fullmatch(r"([\w *]+?) ?\( ?\* ?(\w*) ?\) ?\((.*)\)", text):
            parameters = ", ".join(self._parameters(pointer[3])) or "void"
            return pointer[2], f"{self._spell(pointer[1])}(*)({parameters})"
        head, bracket, rest = text.partition("[")
        bounds = "".join(f"[{self._evaluate(b)}]" for b in re.findall(r"\[(.*?)\]", bracket + rest))
        named = re.fullmatch(r"(.*[ *])(\w+)", head.strip())
        if not re.fullmatch(r"(_Alignas\(\d+\))?[\w *]+", head):
            raise RegistryError(f"{self._header}: cannot parse '{text}'")
        if (
            not named
            or named[2] in KEYWORDS
            or named[1].strip() in ("const", "struct", "enum", "union")
        ):
            return "", self._spell(head) + bounds
        return named[2], self._spell(named[1]) + bounds

    def _typedef(self, text: str) -> None:
        if body := BODY.fullmatch(text):
            name, *aliases = split_list(body[4])
            self._define(name, body)
            self.found.types.update({a: Typedef(a, name, self._header) for a in aliases})
        else:
            name, spelling = self._declarator(text)
            self.found.types[name] = Typedef(name, spelling, self._header)

    def _define(self, name: str, body: re.Match[str]) -> None:
        if not re.fullmatch(r"(struct |enum |union )?\w+", name):
            raise RegistryError(f"{self._header}: cannot name the type '{body[0][:200]}'")
        typedef = Typedef(name, f"{body[1]} {body[2]}".strip(), self._header)
        self.found.types[name] = typedef
        if body[1] != "enum":
            self._members(typedef, "", body[3])
            return
        value = -1
        for enumerator in split_list(body[3]):
            constant, _, given = (part.strip() for part in enumerator.partition("="))
            self._values[constant] = value = self._evaluate(given) if given else value + 1
            self.found.constants.append(Constant(constant, name, str(value), self._header))

    def _members(self, typedef: Typedef, prefix: str, text: str) -> None:
        unnamed = 0
        for statement in statements(text):
            if body := BODY.fullmatch(statement):
                name, spelling = self._declarator(f"int {body[4]}")
                unnamed += not name
                path = prefix + (name or f"@{unnamed}")
                typedef.members[path] = f"{body[1]} {body[2]}".strip() + spelling[len("int") :]
                self._members(typedef, f"{path}.", body[3])
                continue
            first, *others = split_list(statement)
            name, spelling = self._declarator(first)
            typedef.members[prefix + name] = spelling
            for other in others:
                name, own = self._declarator(f"{re.split(r'[*[]', spelling)[0]} {other}")
                typedef.members[prefix + name] = own
