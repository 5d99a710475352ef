"""What the stand-ins for the model's objects share."""

from typing import Any, ClassVar

from lastiterate.proofs.branch import Branch
from lastiterate.proofs.confirmation import Meaning
from lastiterate.proofs.theorem import unprovable
from lastiterate.symbolic.overriding import ObjectStandIn


def field(real: Meaning, name: str) -> Meaning:
    return lambda case: getattr(real(case), name)


class Named(ObjectStandIn):
    """`real` gives the object that this stands for in a concrete case. Whatever a stand-in does not
    answer itself would be true of some real objects only."""

    name: str
    real: Meaning
    derived: ClassVar[frozenset[str]] = frozenset()
    """The model's own methods that only put questions to the stand-in."""

    def __getattribute__(self, attribute: str) -> Any:
        own = (vars(kind) for kind in type(self).__mro__ if issubclass(kind, Named))
        places = (object.__getattribute__(self, "__dict__"), type(self).derived, *own)
        if attribute.startswith("_") or any(attribute in place for place in places):
            return object.__getattribute__(self, attribute)
        raise unprovable(f"it needs the particular {attribute} of {self.name}")

    def __eq__(self, other: object) -> bool:
        if other is not self:
            raise unprovable(f"it compares {self.name} with another object")
        return True

    def _number(self, name: str) -> Any:
        return Branch.current().number(f"{self.name}.{name}", field(self.real, name))

    def _answer(self, method: str, argument: Any, part: str = "") -> tuple[Any, bool]:
        """A stand-in for what a method returns, or for a `part` of that, and whether it is new."""

        def meaning(case: Any, x: Any) -> Any:
            answer = getattr(self.real(case), method)(x)
            return getattr(answer, part) if part else answer

        return Branch.current().function_value(f"{self.name}.{method}{part}", argument, meaning)
