"""What leaves a build: exported files, manifest, card, licences and publishing."""
