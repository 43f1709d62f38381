from exante.cli.app import main

main()
