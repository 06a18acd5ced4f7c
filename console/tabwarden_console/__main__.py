from tabwarden_console.cli import main

main()
