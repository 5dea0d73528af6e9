testthat::test_check("cofactor")
