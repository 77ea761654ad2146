"""Long lists, answered one page at a time."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers

PAGE_SIZE = 50


class PageQuerySerializer(serializers.Serializer[Any]):
    page = serializers.IntegerField(min_value=1, max_value=1_000_000, default=1)


class PageSerializer(serializers.Serializer[Any]):
    count = serializers.IntegerField()
    page_size = serializers.IntegerField()


def page_of(
    items: QuerySet[Any, Any] | Sequence[Any],
    query: Mapping[str, Any],
    *,
    rows: Callable[[list[Any]], Any] = list,
    key: str = "results",
) -> dict[str, Any]:
    """The page that a query's `page` or `offset` asks for, with the length of the whole list.

    `rows` turns the page's items into what is shown, under `key`.
    """
    first = query["offset"] if "offset" in query else (query["page"] - 1) * PAGE_SIZE
    return {
        "count": len(items) if isinstance(items, Sequence) else items.count(),
        "page_size": PAGE_SIZE,
        key: rows(list(items[first : first + PAGE_SIZE])),
    }
