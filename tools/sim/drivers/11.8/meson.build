sim_drivers += {release: custom_target(kwargs: place_driver)}
