"""Write the solar system's built-in state, from the copy of DE421 in the skyfield-data package.

uv run tools/ephemeris.py
"""

from pathlib import Path

from periapse.scenes import ephemeris

HEAD = '''"""JPL's DE421 at J2000, as `ephemeris.states` gives it. tools/ephemeris.py writes this file."""

AT_J2000 = {
'''


def main() -> None:
    states = ephemeris.states(ephemeris.installed_kernel(), (ephemeris.J2000, 0.0))
    rows = (
        f'    "{name}": (\n        {tuple(x.tolist())},\n        {tuple(v.tolist())},\n    ),\n'
        for name, (x, v) in states.items()
    )
    Path(ephemeris.__file__).with_name("de421.py").write_text(HEAD + "".join(rows) + "}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
