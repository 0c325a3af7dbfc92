from han2han_assets.cli import main

main(prog_name="han2han")
