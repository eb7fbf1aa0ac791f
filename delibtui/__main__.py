from delibtui.cli.app import main

main()
