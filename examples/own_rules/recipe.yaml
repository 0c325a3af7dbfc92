# Run: han2han build --config recipe.yaml
sample: true
pool:
  train_size: 2000
  eval_size: 100
  filters:
    late: year > 1939
    stock_opening: myrules:has_stock_opening
  exclude: poor.csv
