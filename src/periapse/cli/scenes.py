"""`periapse scenes`."""

import typer


def scenes() -> None:
    """List the ready-made systems, and the options that --set can give them."""
    from periapse.scenes import BY_NAME, defaults, summary

    width = max(map(len, BY_NAME)) + 2
    for name in BY_NAME:
        typer.echo(f"{name:<{width}}{summary(name)}")
        if options := defaults(name):
            shown = (key if value is None else f"{key}={value:g}" for key, value in options.items())
            typer.echo(" " * width + "options: " + ", ".join(shown))
