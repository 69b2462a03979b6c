from records.compat import hook

hook.install()
