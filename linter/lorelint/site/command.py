"""The way into the site's builder, which can be imported without the extra that it needs."""

from lorelint.actions.arguments import checked
from lorelint.engine.project import StrPath
from lorelint.model import Report, UsageError, argument
from lorelint.sources.installation import require_extra


@checked
def build_site(root: StrPath, out: StrPath) -> Report:
    """Build a project's site into the folder `out`, and return the findings that it shows."""
    require_extra("site")
    if not out:
        raise UsageError(f"Invalid value for {argument('out')}: name a folder.", field="out")
    from lorelint.site.build import build_into

    return build_into(root, out)
