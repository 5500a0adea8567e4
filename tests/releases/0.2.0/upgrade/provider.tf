resource "ensured_iam_role" "role" {
name = "provided"
trust_statements = { provider = "{\"Action\":\"sts:AssumeRole\",\"Effect\":\"Allow\",\"Principal\":{\"Service\":\"provider.amazonaws.com\"}}" }
}
