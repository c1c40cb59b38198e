from lorelint.cli import main

main()
