"""Each module has a `render(report, context)`."""
