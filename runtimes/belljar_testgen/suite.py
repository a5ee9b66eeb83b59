"""The drafts that are still in the running, and the warnings about those that are not."""

from __future__ import annotations

import itertools

from belljar_testgen.messages import Draft, Findings, Repeat

_MORE = "_and_other_cases"


class Suite:
    def __init__(self, findings: list[Findings], num_tests: int) -> None:
        self._num_tests = num_tests
        self.drafts: list[Draft] = []
        self.warnings = [warning for each in findings for warning in each.warnings]
        self._unordered: set[str] = set()
        stateful = [draft for each in findings for draft in each.drafts if draft.resets]
        if stateful:
            variables = ", ".join(sorted({name for draft in stateful for name in draft.resets}))
            functions = ", ".join(dict.fromkeys(draft.function for draft in stateful))
            self.warn(f"A fixture resets module state ({variables}), which the tests of these change: {functions}.")
        titles: set[str] = set()
        for draft in (draft for each in findings for draft in each.drafts):
            options = (draft.title + f"_{number}" * (number > 1) for number in range(1, len(titles) + 2))
            self.drafts.append(draft._replace(title=next(each for each in options if each not in titles)))
            titles.add(self.drafts[-1].title)

    def best(self) -> list[Draft]:
        """The cases that are needed beyond a function's number of tests join its last test, by taking its title."""
        chosen = []
        for _, group in itertools.groupby(self.drafts, lambda each: each.function):
            drafts = list(group)
            *first, last = drafts[: self._num_tests]
            more = [each for each in drafts[self._num_tests :] if each.needed and _can_share(each) and _can_share(last)]
            chosen += sorted(first if more else [*first, last], key=lambda each: bool(each.behaviour.raised))
            title = last.title.removesuffix(_MORE) + _MORE
            chosen += [each._replace(title=title) for each in (last, *more) if more]
        return chosen

    def confirm(self, repeat: Repeat, reason: str) -> bool:
        """Keeps of each draft what the repeat showed too. Returns whether that was all of it."""
        kept = []
        is_same = True
        for draft in self.drafts:
            behaviour, unordered = repeat.behaviours.get(draft.script, (None, None))
            is_sorted = draft.behaviour == draft.unordered
            seen = unordered if is_sorted else behaviour
            shared = draft.behaviour.shared_with(seen) if seen else None
            if shared != draft.behaviour:
                is_same = False
                if unordered and unordered == draft.unordered:
                    self._unordered.add(draft.function)
                    self.warn(f"{draft.function} is not deterministic in the order of its result, so tests sort it.")
                    shared = unordered
                else:
                    self.warn(f"{draft.function} {reason}, so what varies is not tested.")
            if shared:
                kept.append(
                    draft._replace(
                        behaviour=shared, unordered=draft.unordered if unordered == draft.unordered else None
                    )
                )
        self.drafts = [self._sorted_if_need_be(draft) for draft in kept]
        return is_same

    def drop(self, tested: list[Draft], title: str, cause: str) -> None:
        failed = [each for each in tested if each.title == title]
        self.drafts = [each for each in self.drafts if all(each.script != other.script for other in failed)]
        if not any(each.startswith(f"A test of {failed[0].function} ") for each in self.warnings):
            self.warn(f"A test of {failed[0].function} failed under pytest, and was left out: {cause}")

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def _sorted_if_need_be(self, draft: Draft) -> Draft:
        """Once one result of a function has changed its order, the others have kept theirs by luck."""
        if draft.function in self._unordered and draft.unordered:
            return draft._replace(behaviour=draft.unordered)
        return draft


def _can_share(draft: Draft) -> bool:
    """Whether it needs no fixture, and so leaves nothing behind for the next case."""
    prints = any("captured." in check.subject for check in draft.behaviour.checks)
    return not (prints or draft.resets or draft.unset or draft.script.scratch or draft.script.stdin is not None)
