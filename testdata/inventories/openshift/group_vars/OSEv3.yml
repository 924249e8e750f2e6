oreg_auth_user: deploy
oreg_auth_password: sample-registry-password
