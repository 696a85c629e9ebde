"""The report for trustees and funders. It reads several features, so it lies above them."""
