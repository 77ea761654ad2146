"""Offers a grader's unsubmitted edits back, after other marks have replaced those they were on."""

from collections.abc import Iterable

import numpy as np
from django.db.models import QuerySet

from backend.accounts.models import User
from backend.annotations.changes import Changes, PointChange, PointState
from backend.annotations.contents import DraftContents, kind_labels
from backend.annotations.drafts import draft_contents, edits_after
from backend.annotations.models import Draft, Edit
from backend.annotations.saving import carried_over

Place = tuple[float, float, int] | None


def set_aside_changes(*, draft: Draft, user: User) -> Changes:
    """What the user's set-aside edits would change in the draft as it now stands.

    Whatever anybody has changed on the new marks is newer, and stays. Checked squares and answered
    doubts spoke of the old marks, and do not come back.
    """
    log: list[Changes] = list(_offered(draft, user).values_list("changes", flat=True))
    if not log:
        return {}
    marks = draft_contents(draft)
    since = list(edits_after(draft, draft.restart_revision).values_list("changes", flat=True))
    touched = {
        change["id"]
        for changes in since
        for change in (*changes.get("points", ()), *changes.get("outlines", ()))
    }
    # An edit that came late may have taken a point further. It need then only leave its old place.
    left = {_place(one["before"]) for changes in since for one in changes.get("points", ())}
    own: list[PointChange] = [
        {**one, "after": None} if _place(one["after"]) in left else one for one in _net(log)
    ]
    carried = carried_over({"points": own}, marks.points)["points"]
    outlines = {one["id"]: one for changes in log for one in changes.get("outlines", ())}
    offer: Changes = {
        "points": _effective([one for one in carried if one["id"] not in touched], marks),
        "outlines": [
            one
            for id_, one in outlines.items()
            if id_ not in touched
            and one["outline"] not in (marks.outlines.get(id_), *marks.outlines.values())
        ],
    }
    kinds = [changes["kinds"] for changes in log if "kinds" in changes]
    is_newer = any("kinds" in changes for changes in since)
    if kinds and not is_newer and set(kinds[-1]) != set(kind_labels(marks.kinds)):
        offer["kinds"] = kinds[-1]
    return offer


def end_offer(*, draft: Draft, user: User) -> None:
    _offered(draft, user).update(set_aside=False)


def _offered(draft: Draft, user: User) -> QuerySet[Edit]:
    return draft.edits.filter(author=user, set_aside=True)


def _net(log: Iterable[Changes]) -> list[PointChange]:
    """One change for each point, from its first state to its last, where those differ."""
    chains: dict[tuple[int, Place], PointChange] = {}
    for change in (change for changes in log for change in changes.get("points", ())):
        first = chains.pop((change["id"], _place(change["before"])), change)
        chains[change["id"], _place(change["after"])] = {**change, "before": first["before"]}
    return [one for one in chains.values() if _place(one["before"]) != _place(one["after"])]


def _effective(changes: list[PointChange], marks: DraftContents) -> list[PointChange]:
    named = marks.points[np.isin(marks.points.ids, [change["id"] for change in changes])]
    rows = zip(named.ids.tolist(), named.xy.tolist(), named.kind.tolist(), strict=True)
    places = {id_: (x, y, kind) for id_, (x, y), kind in rows}
    return [change for change in changes if places.get(change["id"]) != _place(change["after"])]


def _place(state: PointState | None) -> Place:
    return (state["x"], state["y"], state["kind"]) if state else None
