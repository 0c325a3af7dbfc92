# Run: han2han build --config recipe.yaml
datasets: [proverbs:PROVERBS]
proverbs:
  files: proverbs.txt
  license: CC0 1.0
