"""The operator's copy of one kind of object. Whatever the order in which news arrives, it never goes back in time."""

from collections.abc import Callable, Iterable

from graphfarm.kube.api import Api, Object, Resource

Key = tuple[str | None, str]  # namespace and name
Listener = Callable[[Object, bool], None]  # gets an object, and whether it is gone


def key_of(found: Object) -> Key:
    return found["metadata"].get("namespace"), found["metadata"]["name"]


def _version(found: Object) -> int:
    return int(found["metadata"]["resourceVersion"])


class Mirror:
    def __init__(self, api: Api, resource: Resource, selector: str = "") -> None:
        self._api, self.resource, self.selector = api, resource, selector
        self.objects: dict[Key, Object] = {}
        self.listeners: list[Listener] = []
        self._buried: set[str] = set()  # the UIDs of what has gone since the last list,
        self._buried_earlier: set[str] = set()  # and in the interval before

    def see(self, found: Object | None) -> None:
        """Takes watch events, lists, and the answers to the operator's own calls."""
        if not found or (uid := found["metadata"]["uid"]) in self._buried or uid in self._buried_earlier:
            return
        if known := self.objects.get(key_of(found)):
            if _version(found) <= _version(known):
                return
            if known["metadata"]["uid"] != uid:
                self.bury(known)
        found["metadata"].pop("managedFields", None)
        self.objects[key_of(found)] = found
        self._tell(found, is_gone=False)

    def bury(self, found: Object) -> None:
        self._buried.add(uid := found["metadata"]["uid"])
        if (known := self.objects.get(key_of(found))) and known["metadata"]["uid"] == uid:
            del self.objects[key_of(found)]
            self._tell(found, is_gone=True)

    async def refresh(self, key: Key) -> Object | None:
        """For when a watch that lags would do harm."""
        known = self.objects.get(key)
        if found := await self._api.get(self.resource.path(*key)):
            self.see(found)
        elif known:
            self.bury(known)
        return self.objects.get(key)

    async def relist(self) -> None:
        """A watch may fall silent, and kopf reports no deletion that it has missed."""
        self._buried, self._buried_earlier = set(), self._buried
        self.replace(*await self._api.list_all(self.resource.path(), labelSelector=self.selector))

    def replace(self, items: Iterable[Object], version: int) -> None:
        listed = set()
        for found in items:
            listed.add(key_of(found))
            self.see(found)
        for key in self.objects.keys() - listed:
            if _version(self.objects[key]) <= version:
                self.bury(self.objects[key])

    def _tell(self, found: Object, *, is_gone: bool) -> None:
        for listener in self.listeners:
            listener(found, is_gone)
