"""What the tests of `lorelint fix` share."""

from lorelint import fix

OTHER = "I found the ferry rope cut. Nobody will say who did it."


def mended(world, **options):
    """Fixes a committed world. A second run must change nothing, and the gate must pass the result."""
    world.commit()
    outcome, report = fix(world.root, **options)
    assert report.findings == world.check()
    files = world.files()
    assert fix(world.root, **options).outcome.paths == ()
    assert world.files() == files
    assert world.staged() == ()
    return outcome
