from highvram.accounts.current_user import signed_in as signed_in
