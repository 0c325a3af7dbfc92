from han2han_assets.cli import main

main()
