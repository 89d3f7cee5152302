"""A browser's tab without the browser: it makes the requests that Dash's renderer makes, and keeps the same state."""

import json

import orjson

# For each kind of page with sliders: the store that a move writes, and the one that then asks the server.
PACED = {"world-wanted": "world-asked", "variation-wanted": "variation-asked"}


def _key(named):
    return named if isinstance(named, str) else json.dumps(named, sort_keys=True, separators=(",", ":"))


class Tab:
    def __init__(self, http):
        self.http, self.props, self.links = http, {}, []
        self.callbacks = [
            callback for callback in http.get("/_dash-dependencies").json() if not callback.get("clientside_function")
        ]

    def open(self, address):
        """Follow a link. Gives the page's title."""
        path, mark, query = address.partition("?")
        self.props = {"address": {"pathname": path, "search": mark + query}, "refresh": {}}
        self.links = []
        return self._changed("address", "pathname")["title"]["data"]

    @property
    def sliders(self):
        return [key for key, props in self.props.items() if "thumbLabel" in props]

    def stops(self, slider):
        low, high, step = (self.props[slider].get(name, 1) for name in ("min", "max", "step"))
        return [round(low + at * step, 10) for at in range(round((high - low) / step) + 1)]

    def move(self, slider, value):
        """The request that each step of a drag makes."""
        self.props[slider]["value"] = value
        self._changed(slider, "value")

    def ask(self):
        """The request that answers the latest move. Gives the new headline."""
        wanted = next(store for store in PACED if store in self.props)
        self.props[PACED[wanted]]["data"] = self.props[wanted]["data"]
        answer = self._changed(PACED[wanted], "data")
        return (answer.get("world-headline") or answer["result-headline"])["children"]

    def _changed(self, key, prop):
        callback = next(
            callback
            for callback in self.callbacks
            for given in callback["inputs"]
            if given["property"] == prop and key in self._matching(given["id"])
        )
        outputs = [output.rsplit(".", 1) for output in callback["output"].strip(".").split("...")]
        body = {
            "output": callback["output"],
            "outputs": [self._parts(named, prop, valued=False) for named, prop in outputs],
            "inputs": [self._parts(part["id"], part["property"]) for part in callback["inputs"]],
            "state": [self._parts(part["id"], part["property"]) for part in callback["state"]],
            "changedPropIds": [f"{key}.{prop}"],
        }
        reply = self.http.post("/_dash-update-component", json=body)
        answer = orjson.loads(reply.raise_for_status().content)["response"]
        for named, props in answer.items():
            self.props.setdefault(named, {}).update(props)
            self._mount(props.get("children"))
        return answer

    def _matching(self, named):
        if not named.startswith("{"):
            return [named]
        return [key for key in self.props if key.startswith("{") and json.loads(key).keys() == json.loads(named).keys()]

    def _parts(self, named, prop, *, valued=True):
        parts = [
            {"id": json.loads(key) if key.startswith("{") else key, "property": prop}
            | ({"value": self.props[key].get(prop)} if valued else {})
            for key in self._matching(named)
        ]
        return parts if named.startswith("{") else parts[0]

    def _mount(self, child):
        if isinstance(child, list):
            for part in child:
                self._mount(part)
        elif isinstance(child, dict):
            props = child["props"]
            if "id" in props:
                self.props[_key(props["id"])] = props
            if "href" in props:
                self.links.append(props["href"])
            self._mount(props.get("children"))
