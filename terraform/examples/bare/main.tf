# One block and no module. What it gives up:
#   - It ensures on every plan, refresh and destroy, so a plan creates the role and needs a write token.
#   - Nothing is released when it is removed or destroyed. Call /v1/release yourself.
#   - Changes and warnings do not show in the plan.
#   - Terraform stores its token in the state. apply.sh gives it one that ends with the run.

variable "ensured_url" {
  description = "The registry's URL."
  type        = string
}

variable "short_lived_token" {
  description = "A registry token that lasts no longer than the run."
  type        = string
  sensitive   = true
}

data "http" "role" {
  url             = "${trimsuffix(var.ensured_url, "/")}/v1/ensure"
  method          = "POST"
  request_headers = { Authorization = "Bearer ${var.short_lived_token}" }

  request_body = jsonencode({
    consumer = "prod/reports"
    kind     = "iam_role"
    name     = "dynamodb-access"
    spec = {
      assume_role_policy = {
        Version   = "2012-10-17"
        Statement = [{ Effect = "Allow", Principal = { Service = "ecs-tasks.amazonaws.com" }, Action = "sts:AssumeRole" }]
      }
    }
  })

  lifecycle {
    # Without this, a refusal would pass for success.
    postcondition {
      condition     = self.status_code == 200
      error_message = self.response_body
    }
  }
}

output "role_arn" {
  description = "The shared role's ARN."
  value       = try(jsondecode(data.http.role.response_body).resource.outputs.arn, null)
}
