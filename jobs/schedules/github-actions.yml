# Copy to .github/workflows/ in a fork of tokscan, and add the secret HF_TOKEN.
# The store lives in the Actions cache, which drops an entry that goes unused for a week.
name: tokscan nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch: {}

permissions:
  contents: read

concurrency:
  group: tokscan-store
  cancel-in-progress: false

jobs:
  crawl:
    runs-on: ubuntu-latest
    timeout-minutes: 355
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install
        run: pip install --constraint constraints.txt .
      - uses: actions/cache/restore@v4
        with:
          path: tokscan-store
          key: tokscan-store-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: tokscan-store-
      - name: Scan
        # Exit code 3 means that work is left for the next run. A crawl that stays stuck fails `status`.
        run: tokscan scan --job nightly || [ $? -eq 3 ]
        env:
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: tokscan-store
          key: tokscan-store-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        with:
          name: tokscan-report
          path: tokscan-report
      - name: Fail on a stalled crawl
        run: tokscan status --max-age 2d
      - name: Say what newly broke
        run: tokscan changes >> "$GITHUB_STEP_SUMMARY"
