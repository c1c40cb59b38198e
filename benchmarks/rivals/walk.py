"""The least that any cache must do: ask the system about every file. Argument: FOLDER."""

import os
import sys

for folder, _, names in os.walk(sys.argv[1]):
    for name in names:
        os.stat(os.path.join(folder, name))
