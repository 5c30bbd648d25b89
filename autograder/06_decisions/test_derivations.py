from chalkgrad.checks import formula

test_reject_threshold = formula(
    "reject_threshold", points=2, right_cost=(-2, 0.8), reject_cost=(1, 3), error_cost=(4, 9)
)
test_reject_cost_limit = formula("reject_cost_limit", points=2, error_cost=(2, 9), k=range(2, 12))
test_greatest_premium = formula("greatest_premium", points=2, wealth=(60, 120), loss=(10, 50), p=(0.05, 0.4))
