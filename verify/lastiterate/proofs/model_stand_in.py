"""The base class of the stand-ins for laws, objectives, problems and the model's other objects."""

from typing import Any, ClassVar

from lastiterate.proofs.branch import Branch
from lastiterate.proofs.confirmation import Meaning
from lastiterate.proofs.theorem import unprovable_here
from lastiterate.symbolic.overriding import ObjectStandIn


def field(real: Meaning, name: str) -> Meaning:
    """The meaning of the attribute `name` of the object whose meaning is `real`."""
    return lambda case: getattr(real(case), name)


class ModelStandIn(ObjectStandIn):
    """A stand-in for every object of some class of the model. `real` gives the object that it
    stands for in a concrete case.

    It usually inherits from that class, so that `isinstance` accepts it. But an inherited method
    may be right only for some real objects, so every public attribute is refused unless a stand-in
    class defines it or lists it in `derived`.
    """

    name: str
    real: Meaning
    derived: ClassVar[frozenset[str]] = frozenset()
    """The inherited methods that may be used, because they only call others that the stand-in
    defines."""

    def __getattribute__(self, attribute: str) -> Any:
        own = (vars(kind) for kind in type(self).__mro__ if issubclass(kind, ModelStandIn))
        places = (object.__getattribute__(self, "__dict__"), type(self).derived, *own)
        if attribute.startswith("_") or any(attribute in place for place in places):
            return object.__getattribute__(self, attribute)
        raise unprovable_here(f"a proof cannot follow the {attribute} of {self.name}")

    def __eq__(self, other: object) -> bool:
        if other is not self:
            raise unprovable_here(f"the claim compares {self.name} with another object")
        return True

    def _number(self, name: str) -> Any:
        """A stand-in for the object's numeric attribute of this name."""
        return Branch.current().number(f"{self.name}.{name}", field(self.real, name))

    def _answer(self, method: str, argument: Any, part: str = "") -> tuple[Any, bool]:
        """A stand-in for what `method(argument)` returns, or for the attribute `part` of that, and
        whether this is its first use."""

        def meaning(case: Any, x: Any) -> Any:
            answer = getattr(self.real(case), method)(x)
            return getattr(answer, part) if part else answer

        return Branch.current().function_value(f"{self.name}.{method}{part}", argument, meaning)
