"""The spec pages, shipped for `lorelint schema show --page` and `lorelint site`."""
