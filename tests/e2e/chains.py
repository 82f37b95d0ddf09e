"""The true callers of each method that computes in Chains.cs, and how well a profile has them."""
import collections

UNKNOWN = "[async: caller unknown]"
TOP = ("Program.Main", "Program.Repeat", "Kinds.Round")


def kinds(*names):
    return (*TOP, *(f"Kinds.{name}" for name in names))


CALLERS = {
    "Leaf.OfTask": kinds("Middle", "Inner"),
    "Leaf.BeforeAwait": kinds("Eager"),
    "Leaf.OfValueTask": kinds("Valued"),
    "Leaf.OfPooled": kinds("PooledOuter", "PooledInner"),
    "Leaf.OfAsTask": kinds("Converted"),
    "Leaf.OfShared": kinds("GenericOuter<T>", "Generic<T>"),
    "Leaf.OfUnshared": kinds("GenericOuter<int>", "Generic<int>"),
    "Leaf.OfIterator": kinds("Produce"),
    "Leaf.OfIteratorsNextStep": kinds("Produce"),
    "Leaf.UnderIterator": kinds("Produce", "ForIterator"),
    "Leaf.OfRun": kinds("RunPlain"),
    "Leaf.OfAsyncRun": kinds("RunAsync"),
    "Leaf.OfWhenAll": kinds("OneOfAll"),
    "Leaf.OfWhenAny": kinds("OneOfAny"),
    "Leaf.OfWaitAsync": kinds("Limited"),
    "Leaf.OfAntecedent": kinds("Antecedent"),
    "Leaf.OfContinueWith": kinds("Continue"),
    "Leaf.OfUnconfigured": kinds("Unconfigured"),
    "Leaf.OfTwoAwaiters": kinds("Awaiter", "Popular"),
    "Leaf.OfSuppressedFlow": kinds("Suppressed"),
    "Leaf.OfCatchBlock": kinds("Catching"),
    "Kinds.Looping": kinds(),
    "Leaf.OfForgotten": (UNKNOWN, "Kinds.Forgotten"),
    "Leaf.OfSource": (UNKNOWN, "Kinds.Source"),
}


class Score:
    """The weight under each of those methods, by whether its callers are exactly the true ones."""

    def __init__(self, stacks):
        self.exact, self.wrong = collections.Counter(), collections.Counter()
        for stack, weight in stacks:
            stack = stack[stack[0] in ("[running]", "[waiting]") :]
            method = next((name for name in stack if name in CALLERS), None)
            if method == "Leaf.OfCatchBlock":
                # A catch block runs above the runtime's frames that are dispatching the exception.
                stack = (*stack[: stack.index("Kinds.Catching") + 1], method)
            if method and stack[: stack.index(method)] == CALLERS[method]:
                self.exact[method] += weight
            elif method:
                self.wrong[stack[: stack.index(method) + 1]] += weight

    def share(self):
        return self.exact.total() / (self.exact.total() + self.wrong.total())

    def only_breaks(self):
        """Whether each wrong stack says that it is broken, and has only true callers."""
        for stack in self.wrong:
            true, known = CALLERS[stack[-1]], stack[1:-1]
            if stack[0] != UNKNOWN or known != true[len(true) - len(known) :]:
                return False
        return True

    def __repr__(self):
        return "\n".join(f"{weight} {';'.join(s)}" for s, weight in self.wrong.most_common(12))
