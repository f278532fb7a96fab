from gaot.cli import main

main()
