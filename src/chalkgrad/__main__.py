from chalkgrad.cli import main

main()
