"""What is known of the firmware on a real card: the record that flashing leaves."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from contactor_hil.fmus import cache
from contactor_hil.fmus.errors import BadInputError, Place
from contactor_hil.fmus.writing import write_whole

from ..files.text_files import shown_path

_FORMAT = 1


@dataclass(frozen=True)
class CardFirmware:
    """The section `firmware` of the bench file `owner`."""

    owner: Path
    place: Place
    flash: list[str]
    image: Path
    version: list[str]
    # Whichever bench file flashes a device's card, there is one record.
    device: str = ""

    @property
    def record(self) -> Path:
        return cache.root() / "flashed" / f"{self.device.lower()}.json"

    def image_hash(self) -> str | None:
        with suppress(OSError), self.image.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
        return None

    def note_flashed(self, version: str | None) -> None:
        content = {"format": _FORMAT, "version": version, "sha256": self.image_hash()}
        write_whole(self.record, json.dumps(content).encode())

    def known(self) -> dict[str, str | bool | None]:
        """Return the section `firmware` of a result's `bench`."""
        flashed = {"version": None, "sha256": None}
        try:
            stored = json.loads(self.record.read_bytes())
            if stored["format"] != _FORMAT:
                raise ValueError("it is of a later format")
            flashed = {key: stored[key] for key in flashed}
        except FileNotFoundError:
            pass
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise BadInputError(
                f"cannot read what was flashed: {error}. Delete this file, and flash again",
                Place(shown_path(self.record)),
            ) from None
        is_current = flashed["sha256"] is not None and flashed["sha256"] == self.image_hash()
        return {"image": shown_path(self.image), **flashed, "is_current": is_current}
