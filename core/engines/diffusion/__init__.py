"""One denoiser, which fills in whatever frames and body parts it is not given."""
