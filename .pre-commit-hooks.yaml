- id: dl-split-check
  name: dl-split check
  description: Fail when a split leaks, or no longer matches its images.
  entry: dl-split check
  args: [splits]
  language: python
  pass_filenames: false
  always_run: true
