sample: true
pool: {train_size: 2000, eval_size: 100}
