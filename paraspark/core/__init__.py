"""What every other part needs: errors, progress, options, digests, files and folders."""
