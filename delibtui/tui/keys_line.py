"""The line of keys at the foot of a screen."""

from textual.widgets import Footer


class KeysLine(Footer):
    """Textual builds it anew at each change of focus. This one does so when the keys change."""

    _shown: object = None

    async def recompose(self) -> None:
        if not self.is_attached:
            return
        active = self.screen.active_bindings.values()
        keys = [(key.binding, key.enabled) for key in active if key.binding.show]
        if keys != self._shown:
            self._shown = keys
            await super().recompose()
