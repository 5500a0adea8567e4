# Written by `ensured modules`. Edits are lost at the next run.

# A data source runs on every plan, so a single one cannot both keep a plan free of effects and
# create on apply. docs/terraform.md explains the four steps.
#
# Every module has a copy of this file, because Terraform takes much longer to plan a nested module.
# Each defines `local.resource`, and `local.options` unless it has variables_declaration.tf.
#
# Every answer is read inside try(): a destroy goes on past a refusal, and must not fail on it.

locals {
  url        = replace(trimspace(var.url), "//+$/", "")
  timeout_ms = (var.wait + var.timeout) * 1000

  dependency = {
    consumer = var.consumer
    via      = var.via
    kind     = local.resource.kind
    name     = local.resource.name
    account  = var.account
    region   = try(local.resource.region, null)
  }

  request = merge(local.dependency, {
    spec         = local.resource.spec
    remove       = try(local.options.remove, null)
    spec_version = try(local.options.spec_version, null)
    blueprint    = try(local.options.blueprint, null)
    take_over    = try(local.options.take_over, null)
    owners       = try(local.options.owners, null)
    allow        = try(local.options.allow, null)
    on_release   = try(local.options.on_release, null)
    refresh      = var.refresh
    wait         = var.wait
    source       = var.source_labels
    run          = plantimestamp()
  })

  # Step 1 reads the holder through a local, and only once it is known, or it would wait for the apply.
  is_new      = terraform_data.dependency.input.created_by_plan == plantimestamp()
  plan_target = try(local.options.create_during_plan, false) ? "/v1/ensure" : "/v1/plan"
  plan_body   = jsonencode(merge(local.request, { holder = local.is_new ? "(new)" : terraform_data.dependency.id }))

  # A new step 2 needs its holder recorded even if the plan found nothing, as -replace releases first.
  ensure_target = local.has_work || local.is_new ? "/v1/ensure" : "/v1/plan"
  # With `repairs`, an edit that was made by hand after the plan is left alone.
  ensure_body = jsonencode(merge(local.request, {
    holder  = terraform_data.dependency.id
    repairs = try(local.planned.repairs, "none")
  }))

  planned  = try(jsondecode(data.http.plan.response_body), {})
  ensured  = try(jsondecode(data.http.ensure.response_body), {})
  has_work = try(local.planned.action, "none") != "none"
  warnings = [
    for warning in try(local.planned.warnings, []) : "${warning.code}: ${warning.message}"
    if !contains(var.ignore_warnings, warning.code)
  ]
  later_warnings = [
    for warning in try(local.ensured.warnings, []) : "${warning.code}: ${warning.message}"
    if !contains(var.ignore_warnings, warning.code) && !contains(try(local.planned.warnings, []), warning)
  ]

  arn_query = {
    kind      = local.dependency.kind
    name      = local.dependency.name
    account   = local.dependency.account
    region    = local.dependency.region
    blueprint = try(local.options.blueprint, null)
    path      = try(local.resource.spec.path, null)
    # Without a spec, the path is whatever the creator chooses.
    wait = local.resource.spec == null && try(local.options.blueprint, null) == null ? var.wait : null
  }

  arn_target   = "/v1/arn?${join("&", [for name, value in local.arn_query : "${name}=${urlencode(value)}" if value != null])}"
  expected_arn = try(jsondecode(data.http.arn.response_body).arn, null)
  arn          = local.expected_arn != null ? local.expected_arn : try(local.ensured.resource.outputs.arn, null)

  # IAM keeps the first spelling of a name, and AWS chooses a service-linked role's. The ARN has both.
  name = try(regex("^arn:[^:]*:iam::[0-9]*:(?:oidc-provider/|.*/)(.+)$", local.arn)[0], trimspace(local.dependency.name))
}

# Step 1: what would an apply do? Step 3 checks the answer: with a condition of its own, this read
# would wait for the apply whenever the spec names something that has changes.
data "http" "plan" {
  url                = "${local.url}${local.plan_target}"
  method             = "POST"
  request_headers    = { Authorization = local.plan_proof }
  request_body       = local.plan_body
  request_timeout_ms = local.timeout_ms
  ca_cert_pem        = var.ca_cert_pem

  retry {
    attempts     = var.retries
    min_delay_ms = 200
    max_delay_ms = 4000
  }
}

# Step 2: stands for the dependency. Its id is the holder, and destroying it releases.
resource "terraform_data" "dependency" {
  triggers_replace = local.dependency

  input = {
    ensured_dependency = local.dependency
    url                = local.url
    ca_cert_pem        = var.ca_cert_pem
    created_by_plan    = plantimestamp()
  }

  lifecycle {
    ignore_changes = [input.created_by_plan]
  }

  provisioner "local-exec" {
    when        = destroy
    interpreter = ["sh"]
    command     = "${path.module}/release.sh"
    quiet       = true

    environment = {
      RELEASE_URL  = self.input.url
      RELEASE_BODY = jsonencode(merge(self.input.ensured_dependency, { holder = self.id, run = self.id }))
      RELEASE_RUN  = self.id
      RELEASE_CA   = self.input.ca_cert_pem == null ? "" : self.input.ca_cert_pem
    }
  }
}

# Step 3: acts, during the apply.
data "http" "ensure" {
  url                = "${local.url}${local.ensure_target}"
  method             = "POST"
  request_body       = local.ensure_body
  request_timeout_ms = local.timeout_ms
  ca_cert_pem        = var.ca_cert_pem

  request_headers = {
    Authorization = local.ensure_proof
    # Unknown while planning, which holds the request back until the apply.
    Ensured-Applied-At = local.has_work ? timestamp() : "never"
    # Only here to show in the plan.
    Ensured-Plan = replace(try(local.planned.summary, ""), "/[^ -~]/", "?")
  }

  retry {
    attempts     = var.retries + ceil(3600 / (5 + var.wait))
    min_delay_ms = 200
    max_delay_ms = 4000
  }

  lifecycle {
    precondition {
      condition = data.http.plan.status_code == 200 && can(local.planned.action)
      error_message = try(
        "${local.planned.code}: ${local.planned.detail}",
        "${data.http.plan.url} answered HTTP ${data.http.plan.status_code}, and not as the registry would. Check the URL."
      )
    }

    postcondition {
      condition = self.status_code == 200
      error_message = try(
        "${jsondecode(self.response_body).code}: ${jsondecode(self.response_body).detail}",
        "${self.url} answered HTTP ${self.status_code}, and not as the registry would. Check the URL."
      )
    }

    postcondition {
      condition     = local.expected_arn == null || try(jsondecode(self.response_body).resource.outputs.arn == local.expected_arn, true)
      error_message = "Someone else has created ${local.dependency.kind} ${local.dependency.name} with another path or spelling since the plan, so its ARN is not the planned one. Apply again."
    }
  }

  depends_on = [terraform_data.dependency]
}

# Step 4: the ARN alone. It stays known when the spec is not, or its users would plan their own
# replacement. A condition here would tie it to the other steps, so it has none.
data "http" "arn" {
  url                = "${local.url}${local.arn_target}"
  request_headers    = { Authorization = local.arn_proof }
  request_timeout_ms = local.timeout_ms
  ca_cert_pem        = var.ca_cert_pem

  retry {
    attempts     = var.retries
    min_delay_ms = 200
    max_delay_ms = 4000
  }
}

check "warnings" {
  assert {
    condition     = length(local.warnings) == 0
    error_message = join("\n", local.warnings)
  }
}

# Those that only the apply knows of. A condition that is unknown while planning would itself be a warning.
check "later_warnings" {
  assert {
    condition     = terraform.applying ? length(local.later_warnings) == 0 : true
    error_message = join("\n", local.later_warnings)
  }
}

check "review" {
  assert {
    condition     = try(local.planned.action, "none") != "update" || contains(var.ignore_warnings, "review")
    error_message = try("review: ${local.planned.summary}\n\n${local.planned.review}", "review")
  }
}
