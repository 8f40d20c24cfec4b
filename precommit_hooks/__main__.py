from precommit_hooks.main import main

main()
